"""Max and average pooling, and their adjoints."""

import math
from typing import Any

import numpy as np

from opgraph.dtypes import INT32, Array
from opgraph.errors import Error
from opgraph.kernels.reference.precision import widen, widened
from opgraph.kernels.reference.windows import Ints, Padding, channels_first, columns_of, in_layout, sum_columns


def _windows(x: Array, size: Ints, stride: Ints, pad: Padding, cover_all: bool, fill: float = 0) -> Array:
    """Return (N, C, taps, *positions)."""
    columns = columns_of(x, size, stride, (1,) * len(size), pad, cover_all, fill)
    return columns.reshape(*x.shape[:2], math.prod(size), *columns.shape[x.ndim :])


def _spread(taps: Array, dims: Ints, size: Ints, stride: Ints, pad: Padding, cover_all: bool) -> Array:
    """The adjoint of `_windows`."""
    if taps.shape[3:] != _windows(np.empty((0, 0, *dims)), size, stride, pad, cover_all).shape[3:]:
        raise Error("dy does not have the shape that pooling gives")
    return sum_columns(taps.reshape(*taps.shape[:2], *size, *taps.shape[3:]), dims, stride, (1,) * len(size), pad)


def _winners(indexes: Array, size: Ints, layout: str) -> Array:
    if ((indexes < 0) | (indexes >= math.prod(size))).any():
        raise Error(f"an index is outside the window of {math.prod(size)} elements")
    return channels_first(indexes, layout)[:, :, None]


def max_pool_with_indexes(x: Array, *, layout: str, **window: Any) -> tuple[Array, Array]:
    taps = _windows(channels_first(widen(x), layout), fill=-np.inf, **window)
    return in_layout(taps.max(2), layout).astype(x.dtype), in_layout(taps.argmax(2), layout).astype(INT32)


@widened
def max_pool(x: Array, *, layout: str, **window: Any) -> Array:
    return in_layout(_windows(channels_first(x, layout), fill=-np.inf, **window).max(2), layout)


@widened
def max_pool_gather(x: Array, indexes: Array, *, layout: str, **window: Any) -> Array:
    taps, winners = _windows(channels_first(x, layout), **window), _winners(indexes, window["size"], layout)
    if taps.shape[3:] != winners.shape[3:]:
        raise Error("the indexes do not have the shape that pooling gives")
    return in_layout(np.take_along_axis(taps, winners, 2)[:, :, 0], layout)


@widened
def max_pool_grad(dy: Array, indexes: Array, *, size: Ints, layout: str, **window: Any) -> Array:
    dy = channels_first(dy, layout)
    taps = np.zeros((*dy.shape[:2], math.prod(size), *dy.shape[2:]), dy.dtype)
    np.put_along_axis(taps, _winners(indexes, size, layout), dy[:, :, None], 2)
    return in_layout(_spread(taps, size=size, **window), layout)


def _divisors(dims: Ints, size: Ints, stride: Ints, pad: Padding, count_pad: bool) -> Any:
    if count_pad:
        return math.prod(size)
    return np.maximum(_windows(np.ones((1, 1, *dims), np.float32), size, stride, pad, cover_all=False).sum(2), 1)


@widened
def avg_pool(x: Array, *, size: Ints, stride: Ints, pad: Padding, count_pad: bool, layout: str) -> Array:
    x = channels_first(x, layout)
    sums = _windows(x, size, stride, pad, cover_all=False).sum(2, dtype=np.float64)
    return in_layout(sums / _divisors(x.shape[2:], size, stride, pad, count_pad), layout)


@widened
def avg_pool_grad(
    dy: Array, *, dims: Ints, size: Ints, stride: Ints, pad: Padding, count_pad: bool, layout: str
) -> Array:
    dy = channels_first(dy, layout)
    shares = (dy / _divisors(dims, size, stride, pad, count_pad)).reshape(dy.shape)
    taps = np.repeat(shares[:, :, None], math.prod(size), 2)
    return in_layout(_spread(taps, dims, size, stride, pad, cover_all=False), layout)
