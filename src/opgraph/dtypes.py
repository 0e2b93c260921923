"""Element types, and the named groups of them that declarations use."""

from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

from opgraph.errors import Error, suggestion

DType: TypeAlias = np.dtype[Any]
Array: TypeAlias = np.ndarray[Any, DType]

BOOL = np.dtype("bool")
INT32 = np.dtype("int32")
INT64 = np.dtype("int64")
FLOAT16 = np.dtype("float16")
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOAT32 = np.dtype("float32")
FLOAT64 = np.dtype("float64")
COMPLEX64 = np.dtype("complex64")
COMPLEX128 = np.dtype("complex128")
UINT64 = np.dtype("uint64")
STRING = np.dtype(object)  # each element is a `bytes`

FLOATS: tuple[DType, ...] = (FLOAT32, FLOAT64, FLOAT16, BFLOAT16)
HALVES: tuple[DType, ...] = (FLOAT16, BFLOAT16)
COMPLEX: tuple[DType, ...] = (COMPLEX64, COMPLEX128)
PART_OF_COMPLEX: dict[DType, DType] = {COMPLEX64: FLOAT32, COMPLEX128: FLOAT64}
SIGNED_INTEGERS: tuple[DType, ...] = (INT32, INT64, np.dtype("int8"), np.dtype("int16"))
INTEGERS = SIGNED_INTEGERS + tuple(np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64))
BYTES = (np.dtype("int8"), np.dtype("uint8"))

GROUPS: dict[str, tuple[DType, ...]] = {
    "float": FLOATS,
    "integer": INTEGERS,
    "index": (INT32, INT64),
    "signed": FLOATS + SIGNED_INTEGERS,
    "number": FLOATS + INTEGERS,
    "any": (*FLOATS, *INTEGERS, BOOL),
    "complex": COMPLEX,
}

BY_NAME: dict[str, DType] = {dtype.name: dtype for dtype in GROUPS["any"] + COMPLEX} | {"string": STRING}
_NAMES = {dtype: name for name, dtype in BY_NAME.items()}


def name_of(dtype: DType | None) -> str:
    """Return the name that messages and files use, with "?" for an unknown type."""
    return "?" if dtype is None else _NAMES.get(dtype) or str(dtype)


def as_dtype(given: Any) -> DType:
    """Return the supported type that a name or a NumPy type stands for."""
    try:
        name = given if isinstance(given, str) or given is None else name_of(np.dtype(given).newbyteorder("="))
    except TypeError:
        name = repr(given)
    if name not in BY_NAME:
        raise Error(f"{name!r} is not a supported dtype.{suggestion(name, BY_NAME)} They are: {', '.join(BY_NAME)}")
    return BY_NAME[name]


def accumulator(dtype: DType) -> DType:
    """Return the type in which sums of `dtype` are kept: float32 for the half-width floats."""
    return FLOAT32 if dtype in HALVES else dtype


def zero_of(dtype: DType) -> Array:
    """Return the scalar that fills what no value was given for: zero, or the empty string."""
    return np.array(b"" if dtype == STRING else 0, dtype)
