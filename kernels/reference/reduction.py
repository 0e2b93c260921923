"""Ops that combine the elements along axes."""

import math
from typing import Any

import numpy as np

from opgraph.dtypes import FLOAT64, INT64, Array, DType
from opgraph.kernels.reference.precision import widen, widened

Axes = tuple[int, ...] | None


def _sum_dtype(x: Array) -> DType:
    # NumPy adds pairwise only along the last axis, and a long float32 sum along another loses digits.
    return FLOAT64 if x.dtype.kind == "f" else x.dtype


@widened
def reduce_sum(x: Array, *, axis: Axes, keepdims: bool) -> Any:
    return np.sum(x, axis, _sum_dtype(x), keepdims=keepdims)


@widened
def reduce_mean(x: Array, *, axis: Axes, keepdims: bool) -> Any:
    count = x.size if axis is None else math.prod(x.shape[place] for place in axis)
    if x.dtype.kind == "f":
        return np.sum(x, axis, FLOAT64, keepdims=keepdims) / count
    total = np.sum(x, axis, INT64 if x.dtype.kind == "i" else np.uint64, keepdims=keepdims)
    return np.sign(total) * (np.abs(total) // max(count, 1))


@widened
def reduce_prod(x: Array, *, axis: Axes, keepdims: bool) -> Any:
    return np.prod(x, axis, x.dtype, keepdims=keepdims)


@widened
def reduce_max(x: Array, *, axis: Axes, keepdims: bool) -> Any:
    return np.max(x, axis, keepdims=keepdims, initial=-np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min)


@widened
def reduce_min(x: Array, *, axis: Axes, keepdims: bool) -> Any:
    return np.min(x, axis, keepdims=keepdims, initial=np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).max)


def reduce_all(x: Array, *, axis: Axes, keepdims: bool) -> Any:
    return np.all(x, axis, keepdims=keepdims)


def reduce_any(x: Array, *, axis: Axes, keepdims: bool) -> Any:
    return np.any(x, axis, keepdims=keepdims)


def argmax(x: Array, *, axis: int, dtype: DType) -> Any:
    return np.argmax(np.moveaxis(widen(x), axis, -1), -1).astype(dtype)


def argmin(x: Array, *, axis: int, dtype: DType) -> Any:
    return np.argmin(np.moveaxis(widen(x), axis, -1), -1).astype(dtype)


def _below_maximum(x: Array, axis: int) -> Array:
    return x - reduce_max(x, axis=(axis,), keepdims=True)


@widened
def softmax(x: Array, *, axis: int) -> Array:
    powers = np.exp(_below_maximum(x, axis))
    return powers / reduce_sum(powers, axis=(axis,), keepdims=True)


@widened
def softmax_grad(y: Array, dy: Array) -> Array:
    return np.asarray(y * (dy - reduce_sum(dy * y, axis=(-1,), keepdims=True)))


@widened
def log_softmax(x: Array, *, axis: int) -> Array:
    shifted = _below_maximum(x, axis)
    return shifted - np.log(reduce_sum(np.exp(shifted), axis=(axis,), keepdims=True))
