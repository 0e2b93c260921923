"""Max and average pooling, and their adjoints."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import FLOAT64, INT32, Array
from opgraph.errors import Error
from opgraph.kernels.reference.precision import widen, widened
from opgraph.kernels.reference.windows import (
    Ints,
    Padding,
    Spans,
    channels_first,
    columns_of,
    explicit_padding,
    in_layout,
    reduce_spans,
    sum_columns,
)


def _spans(
    dims: Ints, size: Ints, stride: Ints, pad: Padding, allow_empty: bool, cover_all: bool = False
) -> list[Spans]:
    """Return where the windows lie along each axis, whose first element is at 0."""
    axes = zip(explicit_padding(dims, size, stride, 1, pad, cover_all), dims, size, stride, strict=True)
    starts = [np.arange(-before, length + after - taps + 1, step) for (before, after), length, taps, step in axes]
    if not (allow_empty or pad == "same" or all(map(len, starts))):
        raise Error("the window does not fit")
    return [(first, first + taps) for first, taps in zip(starts, size, strict=True)]


def _windows(
    x: Array, size: Ints, stride: Ints, pad: Padding, cover_all: bool, allow_empty: bool, fill: float = 0
) -> Array:
    """Return (N, C, taps, *positions)."""
    if 0 in (counts := [len(starts) for starts, _ in _spans(x.shape[2:], size, stride, pad, allow_empty, cover_all)]):
        return np.empty((*x.shape[:2], math.prod(size), *counts), x.dtype)
    columns = columns_of(x, size, stride, (1,) * len(size), pad, cover_all, fill)
    return columns.reshape(*x.shape[:2], math.prod(size), *columns.shape[x.ndim :])


def _spread(taps: Array, dims: Ints, size: Ints, stride: Ints, pad: Padding, **ends: bool) -> Array:
    """The adjoint of `_windows`."""
    if taps.shape[3:] != _windows(np.empty((0, 0, *dims)), size, stride, pad, **ends).shape[3:]:
        raise Error("dy does not have the shape that pooling gives")
    if 0 in taps.shape[3:]:
        return np.zeros((*taps.shape[:2], *dims), taps.dtype)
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
    x = channels_first(x, layout)
    return in_layout(reduce_spans(np.maximum, x, _spans(x.shape[2:], **window), -np.inf), layout)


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


def _divisors(spans: Sequence[Spans], dims: Ints, size: Ints, count_pad: bool) -> Any:
    if count_pad:
        return float(math.prod(size))
    inside = (np.clip(ends, 0, n) - np.clip(starts, 0, n) for (starts, ends), n in zip(spans, dims, strict=True))
    return np.maximum(math.prod(np.ix_(*inside)), 1)


@widened
def avg_pool(
    x: Array,
    *,
    size: Ints,
    stride: Ints,
    pad: Padding,
    count_pad: bool,
    cover_all: bool,
    allow_empty: bool,
    layout: str,
) -> Array:
    x = channels_first(x, layout)
    spans = _spans(x.shape[2:], size, stride, pad, allow_empty, cover_all)
    sums = reduce_spans(np.add, x.astype(FLOAT64), spans, 0)
    return in_layout(sums / _divisors(spans, x.shape[2:], size, count_pad), layout)


@widened
def avg_pool_grad(
    dy: Array,
    *,
    dims: Ints,
    size: Ints,
    stride: Ints,
    pad: Padding,
    count_pad: bool,
    cover_all: bool,
    allow_empty: bool,
    layout: str,
) -> Array:
    dy, spans = channels_first(dy, layout), _spans(dims, size, stride, pad, allow_empty, cover_all)
    if min(dims) < 0 or dy.shape[2:] != tuple(len(starts) for starts, _ in spans):
        raise Error("dy does not have the shape that pooling gives")
    # The windows that hold an element: those that have started by then, less those that have ended.
    holders = [
        (ends.searchsorted(np.arange(n), "right"), starts.searchsorted(np.arange(n), "right"))
        for (starts, ends), n in zip(spans, dims, strict=True)
    ]
    shares = dy.astype(FLOAT64) / _divisors(spans, dims, size, count_pad)
    return in_layout(reduce_spans(np.add, shares, holders, 0), layout)
