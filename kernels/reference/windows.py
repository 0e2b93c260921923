"""Sliding windows over channels-first arrays: what convolution and pooling are made of."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import Array
from opgraph.errors import Error

Ints = tuple[int, ...]
Pairs = tuple[tuple[int, int], ...]
Padding = Pairs | str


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
    dilation = [dilation] * len(sizes) if isinstance(dilation, int) else dilation
    pairs = []
    for axis, (size, k, s, d) in enumerate(zip(sizes, window, stride, dilation, strict=True)):
        extent = d * (k - 1) + 1
        if isinstance(pad, str):
            total = max((-(-size // s) - 1) * s + extent - size, 0)
            pairs.append((total // 2, total - total // 2))
        else:
            before, after = pad[axis]
            pairs.append((before, after + (extent - size - before - after) % s * cover_all))
    return tuple(pairs)


def _taps(window: Sequence[int], counts: Sequence[int], stride: Ints, dilation: Ints) -> Iterator[tuple[Any, Any]]:
    """Yield, for each position in the window, its key among the columns and its key in the padded array."""
    for tap in np.ndindex(*window):
        spans = zip(tap, counts, stride, dilation, strict=True)
        yield (slice(None), slice(None), *tap), (..., *(slice(j * d, j * d + n * s, s) for j, n, s, d in spans))


def columns_of(
    x: Array, window: Ints, stride: Ints, dilation: Ints, pad: Padding, cover_all: bool, fill: float = 0
) -> Array:
    """Return every window, as (N, C, *window, *positions)."""
    pairs = explicit_padding(x.shape[2:], window, stride, dilation, pad, cover_all)
    padded = np.pad(x, ((0, 0), (0, 0), *pairs), constant_values=fill)
    spans = zip(padded.shape[2:], window, stride, dilation, strict=True)
    counts = [len(range(0, size - d * (k - 1), s)) for size, k, s, d in spans]
    if 0 in counts and pad != "same":
        raise Error("the window does not fit")
    columns = np.empty((*x.shape[:2], *window, *counts), x.dtype)
    for column, part in _taps(window, counts, stride, dilation):
        columns[column] = padded[part]
    return columns


def sum_columns(columns: Array, sizes: Ints, stride: Ints, dilation: Ints, pad: Padding) -> Array:
    """Add each entry to the place that `columns_of` takes it from."""
    window, counts = columns.shape[2 : 2 + len(sizes)], columns.shape[2 + len(sizes) :]
    before = [pair[0] for pair in explicit_padding(sizes, window, stride, dilation, pad)]
    spans = zip(sizes, before, window, counts, stride, dilation, strict=True)
    room = [max(first + size, n * s + d * k) for size, first, k, n, s, d in spans]
    padded = np.zeros((*columns.shape[:2], *room), columns.dtype)
    for column, part in _taps(window, counts, stride, dilation):
        padded[part] += columns[column]
    return padded[:, :, *(slice(first, first + size) for first, size in zip(before, sizes, strict=True))]
