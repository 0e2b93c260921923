"""Sliding windows over channels-first arrays: what convolution and pooling are made of."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import Array
from opgraph.errors import Error
from opgraph.shape_inference.tracing import larger

Ints = tuple[int, ...]
Pairs = tuple[tuple[int, int], ...]
Padding = Pairs | str
Spans = tuple[Array, Array]  # the starts and the ends of ranges along one axis


def channels_first(x: Array, layout: str) -> Array:
    return np.moveaxis(x, -1, 1) if layout == "channels_last" else x


def in_layout(x: Array, layout: str) -> Array:
    """Undo `channels_first`."""
    return np.moveaxis(x, 1, -1) if layout == "channels_last" else x


def explicit_padding(
    sizes: Sequence[int],
    window: Sequence[int],
    stride: Sequence[int],
    dilation: Sequence[int] | int,
    pad: Padding,
    cover_all: bool = False,
) -> Pairs:
    """Return the (before, after) pairs that "same" and `cover_all` stand for."""
    if not sizes or 0 in window:
        raise Error("a window needs an axis, and a tap along each")
    dilation = [dilation] * len(sizes) if isinstance(dilation, int) else dilation
    pairs = []
    for axis, (size, k, s, d) in enumerate(zip(sizes, window, stride, dilation, strict=True)):
        extent = d * (k - 1) + 1
        if isinstance(pad, str):
            total = larger((-(-size // s) - 1) * s + extent - size, 0)
            pairs.append((total // 2, total - total // 2))
        else:
            before, after = pad[axis]
            pairs.append((before, after + (extent - size - before - after) % s * cover_all))
    return tuple(pairs)


def _counts(sizes: Ints, pairs: Pairs, window: Ints, stride: Ints, dilation: Ints) -> list[int]:
    """Count the places at which a window can start."""
    spans = zip(sizes, pairs, window, stride, dilation, strict=True)
    return [len(range(0, size + sum(pair) - d * (k - 1), s)) for size, pair, k, s, d in spans]


def fitted(
    sizes: Ints, window: Ints, stride: Ints, dilation: Ints, pad: Padding, cover_all: bool
) -> tuple[Pairs, list[int]]:
    """Return the padding of each axis, and how many windows it holds."""
    pairs = explicit_padding(sizes, window, stride, dilation, pad, cover_all)
    counts = _counts(sizes, pairs, window, stride, dilation)
    if 0 in counts and pad != "same":
        raise Error("the window does not fit")
    return pairs, counts


def reduce_spans(function: np.ufunc, x: Array, spans: Sequence[Spans], neutral: float) -> Array:
    """Reduce boxes of (N, C, *S), an axis at a time. The work does not grow with what lies outside the array."""
    for axis, (starts, ends) in enumerate(spans, 2):
        # Each span may then end at a valid index, and an empty one shows the neutral element.
        length = x.shape[axis]
        x = np.insert(x, length, neutral, axis)
        starts, ends = np.clip(starts, 0, length), np.clip(ends, 0, length)
        bounds = np.stack([np.where(starts < ends, starts, length), ends], 1).ravel()
        x = function.reduceat(x, bounds, axis)[(*[slice(None)] * axis, slice(None, None, 2))]
    return x


def _taps(
    sizes: Ints, pairs: Pairs, window: Ints, counts: Sequence[int], stride: Ints, dilation: Ints
) -> Iterator[tuple[Any, Any]]:
    """Yield, for each position in the window, the columns that do not show padding and the elements that they show."""

    def along(size: int, pair: tuple[int, int], k: int, n: int, s: int, d: int) -> Iterator[tuple[int, slice, slice]]:
        for tap in range(k):
            offset = tap * d - pair[0]
            first, end = len(range(offset, 0, s)), min(len(range(offset, size, s)), n)
            if first < end:
                yield tap, slice(first, end), slice(offset + first * s, offset + end * s, s)

    for chosen in itertools.product(*map(along, sizes, pairs, window, counts, stride, dilation)):
        taps, positions, elements = zip(*chosen, strict=True)
        yield (..., *taps, *positions), (..., *elements)


def columns_of(
    x: Array, window: Ints, stride: Ints, dilation: Ints, pad: Padding, cover_all: bool, fill: float = 0
) -> Array:
    """Return every window, as (N, C, *window, *positions)."""
    pairs, counts = fitted(x.shape[2:], window, stride, dilation, pad, cover_all)
    columns = np.full((*x.shape[:2], *window, *counts), fill, x.dtype)
    for column, part in _taps(x.shape[2:], pairs, window, counts, stride, dilation):
        columns[column] = x[part]
    return columns


def sum_columns(columns: Array, sizes: Ints, stride: Ints, dilation: Ints, pad: Padding) -> Array:
    """Add each entry to the place that `columns_of` takes it from."""
    window, counts = columns.shape[2 : 2 + len(sizes)], columns.shape[2 + len(sizes) :]
    tight, loose = (explicit_padding(sizes, window, stride, dilation, pad, cover_all) for cover_all in (False, True))
    fewest, most = (_counts(sizes, pairs, window, stride, dilation) for pairs in (tight, loose))
    possible = (range(max(a, pad != "same"), b + 1) for a, b in zip(fewest, most, strict=True))
    if min(sizes) < 0 or not all(count in each for count, each in zip(counts, possible, strict=True)):
        raise Error(f"axes of sizes {sizes} do not hold {counts} windows")
    sums = np.zeros((*columns.shape[:2], *sizes), columns.dtype)
    for column, part in _taps(sizes, tight, window, counts, stride, dilation):
        sums[part] += columns[column]
    return sums
