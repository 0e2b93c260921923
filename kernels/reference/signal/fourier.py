"""Discrete Fourier transforms. A last axis of two holds each real and imaginary part."""

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opgraph.dtypes import Array
from opgraph.errors import Error
from opgraph.kernels.reference.precision import widened


def _numbers(pairs: Array) -> Array:
    return np.ascontiguousarray(pairs).view(np.result_type(pairs.dtype, np.complex64)).squeeze(-1)


def _pairs(z: Array) -> Array:
    return np.ascontiguousarray(z)[..., None].view(z.real.dtype)


@widened
def fft(x: Array, *, axis: int, inverse: bool) -> Array:
    return _pairs((np.fft.ifft if inverse else np.fft.fft)(_numbers(x), axis=normalize_axis_index(axis, x.ndim - 1)))


@widened
def rfft(x: Array, *, axis: int) -> Array:
    return _pairs(np.fft.rfft(x, axis=axis))


@widened
def irfft(x: Array, *, length: int, axis: int) -> Array:
    z = _numbers(x)
    if z.shape[axis] != length // 2 + 1:
        raise Error(f"{length} samples have {length // 2 + 1} frequencies")
    return np.fft.irfft(z, length, axis)
