"""The part of cublasLt.h that matrix products need."""

import ctypes
import weakref
from collections.abc import Sequence
from functools import cache
from typing import Any

from opgraph.dtypes import BFLOAT16, FLOAT16, FLOAT32, FLOAT64
from opgraph.errors import Error
from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.libraries import load_cublas

DATA_TYPES = {FLOAT32: 0, FLOAT64: 1, FLOAT16: 2, BFLOAT16: 14}
COMPUTE_32F, COMPUTE_64F, COMPUTE_32F_FAST_TF32 = 68, 70, 77
DESC_TRANSA, DESC_TRANSB, DESC_EPILOGUE, DESC_BIAS_POINTER = 3, 4, 7, 8
EPILOGUE_DEFAULT, EPILOGUE_RELU, EPILOGUE_BIAS, EPILOGUE_GELU = 1, 2, 4, 32
LAYOUT_BATCH_COUNT, LAYOUT_STRIDED_BATCH_OFFSET = 5, 6
PREF_MAX_WORKSPACE_BYTES, PREF_REDUCTION_SCHEME_MASK, PREF_MIN_ALIGNMENTS = 1, 3, (5, 6, 7, 8)
REDUCTION_SCHEME_COMPUTE_TYPE, REDUCTION_SCHEME_MASK = 2, 7
STATUS_INVALID_VALUE, STATUS_NOT_SUPPORTED = 7, 15


class HeuristicResult(ctypes.Structure):
    _fields_ = (
        ("algo", ctypes.c_uint64 * 8),
        ("workspace_size", ctypes.c_size_t),
        ("state", ctypes.c_int),
        ("waves_count", ctypes.c_float),
        ("reserved", ctypes.c_int * 4),
    )


def call(function: str, *arguments: Any, tolerated: Sequence[int] = ()) -> None:
    """Call cublasLt<function>. A plain int is passed in 32 bits, so anything wider must have a ctypes type."""
    library = load_cublas()
    status = getattr(library, f"cublasLt{function}")(*arguments)
    if status and status not in tolerated:
        library.cublasLtGetStatusString.restype = ctypes.c_char_p
        raise Error(f"cublasLt{function} failed: {library.cublasLtGetStatusString(status).decode()}")


@cache
def handle(card: Card) -> ctypes.c_void_p:
    pointer = ctypes.c_void_p()
    with card.selected():
        call("Create", ctypes.byref(pointer))
    return pointer


class Descriptor:
    """A MatmulDesc, a MatrixLayout or a MatmulPreference, which `call` takes as it is."""

    def __init__(self, kind: str, *arguments: Any) -> None:
        self._kind, self._as_parameter_ = kind, ctypes.c_void_p()
        call(f"{kind}Create", ctypes.byref(self._as_parameter_), *arguments)
        weakref.finalize(self, call, f"{kind}Destroy", self._as_parameter_)

    def set(self, attribute: int, value: Any) -> None:
        call(f"{self._kind}SetAttribute", self, attribute, ctypes.byref(value), ctypes.c_size_t(ctypes.sizeof(value)))
