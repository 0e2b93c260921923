"""Decodes a GraphDef's dtypes, shapes and tensors."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate, islice, pairwise

import numpy as np

from opgraph.dtypes import BFLOAT16, BY_NAME, FLOAT16, PART_OF_COMPLEX, STRING, Array, DType, zero_of
from opgraph.errors import Error
from opgraph.importers.tensorflow import graphdef_pb2 as pb

_REFERENCE = 100  # added to a dtype's number for a reference to a variable
_MOST_AXES = 32
_VARINT = re.compile(rb"[\x80-\xff]{0,4}[\x00-\x7f]")

# For each type: our name for it, and the field that lists its values. A quantised type is its plain integer.
_TYPES: dict[int, tuple[str, str]] = {
    pb.DT_FLOAT: ("float32", "float_val"),
    pb.DT_DOUBLE: ("float64", "double_val"),
    pb.DT_HALF: ("float16", "half_val"),
    pb.DT_BFLOAT16: ("bfloat16", "half_val"),
    pb.DT_INT8: ("int8", "int_val"),
    pb.DT_INT16: ("int16", "int_val"),
    pb.DT_INT32: ("int32", "int_val"),
    pb.DT_INT64: ("int64", "int64_val"),
    pb.DT_UINT8: ("uint8", "int_val"),
    pb.DT_UINT16: ("uint16", "int_val"),
    pb.DT_UINT32: ("uint32", "uint32_val"),
    pb.DT_UINT64: ("uint64", "uint64_val"),
    pb.DT_BOOL: ("bool", "bool_val"),
    pb.DT_STRING: ("string", "string_val"),
    pb.DT_COMPLEX64: ("complex64", "scomplex_val"),
    pb.DT_COMPLEX128: ("complex128", "dcomplex_val"),
    pb.DT_QINT8: ("int8", "int_val"),
    pb.DT_QINT16: ("int16", "int_val"),
    pb.DT_QINT32: ("int32", "int_val"),
    pb.DT_QUINT8: ("uint8", "int_val"),
    pb.DT_QUINT16: ("uint16", "int_val"),
}


def type_name(number: int) -> str:
    """Return TensorFlow's name for a type, such as "quint8"."""
    known = number in pb.DataType.values()
    return pb.DataType.Name(number).removeprefix("DT_").removesuffix("_REF").lower() if known else f"number {number}"


def decode_dtype(number: int) -> DType:
    return BY_NAME[_type_row(number)[0]]


def decode_shape(shape: pb.Shape) -> tuple[int | None, ...] | None:
    """Return None for an unknown rank, and None in place of an unknown size."""
    return None if shape.unknown_rank else tuple(dim.size if dim.size >= 0 else None for dim in shape.dim)


def tensor_bytes(tensor: pb.Tensor) -> int:
    """Return the memory that a tensor's elements need, without decoding them."""
    return math.prod(_sizes(tensor)) * decode_dtype(tensor.dtype).itemsize


def decode_tensor(tensor: pb.Tensor, contents: Sequence[Array]) -> Array:
    """Return a read-only array. `contents` are the bytes that the reader took out of large tensors."""
    dtype, shape = decode_dtype(tensor.dtype), _sizes(tensor)
    count = math.prod(shape)
    raw = (
        contents[tensor.content_number - 1] if tensor.content_number else np.frombuffer(tensor.tensor_content, np.uint8)
    )
    if not raw.size:
        array = _listed(tensor, dtype, count)
    elif dtype == STRING:
        array = _packed_strings(raw.tobytes(), count)
    elif raw.size != count * dtype.itemsize:
        raise Error(f"its tensor holds {raw.size:,} bytes, but {dtype}{list(shape)} needs {count * dtype.itemsize:,}")
    else:
        array = raw != 0 if dtype.kind == "b" else raw.view(dtype)
    array = array.reshape(shape)
    array.flags.writeable = False
    return array


def _type_row(number: int) -> tuple[str, str]:
    row = _TYPES.get(number, _TYPES.get(number - _REFERENCE))
    if row is None:
        raise Error(f"the dtype {type_name(number)} is not supported")
    return row


def _sizes(tensor: pb.Tensor) -> tuple[int, ...]:
    sizes = tuple(dim.size for dim in tensor.tensor_shape.dim)
    if tensor.tensor_shape.unknown_rank or len(sizes) > _MOST_AXES or min(sizes, default=0) < 0:
        raise Error(f"a constant needs a known shape of at most {_MOST_AXES} axes, not {list(sizes[: _MOST_AXES + 1])}")
    return sizes


def _packed_strings(raw: bytes, count: int) -> Array:
    """The lengths of all the strings come first, as varints, and then their bytes."""
    lengths = list(islice(_VARINT.finditer(raw), count))
    sizes = (sum((byte & 127) << 7 * place for place, byte in enumerate(length[0])) for length in lengths)
    ends = list(accumulate(sizes, initial=lengths[-1].end() if lengths else 0))
    if len(lengths) != count or ends[-1] != len(raw):
        raise Error(f"its tensor does not hold {count:,} strings")
    return np.array([raw[start:end] for start, end in pairwise(ends)], STRING)


def _listed(tensor: pb.Tensor, dtype: DType, count: int) -> Array:
    """A short list of values repeats its last one, and an empty list means zeros."""
    field = islice(getattr(tensor, _type_row(tensor.dtype)[1]), 2 * count if dtype in PART_OF_COMPLEX else count)
    if dtype in PART_OF_COMPLEX:
        given = np.fromiter(field, PART_OF_COMPLEX[dtype]).view(dtype)
    elif dtype in (FLOAT16, BFLOAT16):
        given = np.fromiter(field, np.int32).astype(np.uint16).view(dtype)
    else:
        given = np.fromiter(field, np.int32 if dtype.itemsize < 4 else dtype).astype(dtype, copy=False)
    if len(given) == count:
        return given
    last = given[-1:] if len(given) else zero_of(dtype).reshape(1)
    repeats = np.broadcast_to(last, count - len(given[:-1]))
    return np.concatenate([given[:-1], repeats]) if len(given) > 1 else repeats
