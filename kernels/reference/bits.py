"""Ops on the bits of numbers."""

from typing import Any

import numpy as np

from opgraph.dtypes import Array, DType
from opgraph.errors import Error

bitwise_and, bitwise_or, bitwise_xor = np.bitwise_and, np.bitwise_or, np.bitwise_xor


def _places(y: Array) -> Any:
    return np.clip(y, 0, 8 * y.dtype.itemsize - 1)


def shift_left(x: Array, y: Array) -> Any:
    return np.left_shift(x, _places(y))


def shift_right(x: Array, y: Array) -> Any:
    return np.right_shift(x, _places(y))


def bitcast(x: Array, *, dtype: DType) -> Array:
    flat = np.ascontiguousarray(x).reshape(-1).view(dtype)
    if dtype.itemsize < x.dtype.itemsize:
        return flat.reshape((*x.shape, x.dtype.itemsize // dtype.itemsize))
    if dtype.itemsize == x.dtype.itemsize:
        return flat.reshape(x.shape)
    if x.shape[-1:] != (dtype.itemsize // x.dtype.itemsize,):
        raise Error("the last axis does not hold one element")
    return flat.reshape(x.shape[:-1])
