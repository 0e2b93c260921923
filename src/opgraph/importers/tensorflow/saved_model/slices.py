"""A checkpoint may store a tensor in slices, and a graph may restore any part of one. A bad slice raises ValueError."""

import math
import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from opgraph.dtypes import Array
from opgraph.importers.tensorflow.saved_model.saved_model_pb2 import IndexEntry

Region: TypeAlias = tuple[range, ...]  # the positions along each axis

_WHOLE_AXIS = -1


def parse_region(text: bytes, shape: Sequence[int]) -> Region:
    """Read the whole tensor's sizes and then each axis's start and length, as in "10 4 0,5:-". Nothing means all."""
    if not text.strip():
        return tuple(map(range, shape))
    *sizes, axes = text.split()
    if list(map(int, sizes)) != list(shape):
        raise ValueError(f"a tensor has the shape {list(shape)}, and the graph asks for {text.decode()!r} of it")
    extents = [(0, _WHOLE_AXIS) if axis == b"-" else tuple(map(int, axis.split(b","))) for axis in axes.split(b":")]
    return _region(extents, shape)


def stored_region(stored: IndexEntry.Slice, shape: Sequence[int]) -> Region:
    return _region(_extents(stored), shape)


def slice_key(name: bytes, stored: IndexEntry.Slice) -> bytes:
    """Return a slice's key in the index, which is written in TensorFlow's OrderedCode."""
    escaped = re.sub(rb"[\x00\xff]", lambda match: match[0] + bytes([match[0][0] ^ 0xFF]), name)
    rank = bytes([1, len(stored.extent)]) if stored.extent else b"\0"
    numbers = (_signed(number) for extent in _extents(stored) for number in extent)
    return b"".join([b"\0", escaped, b"\0\1", rank, *numbers])


def assembled(wanted: Region, stored: Sequence[Region], read: Callable[[Region], Array]) -> Array:
    """Return a region of a tensor, from the stored ones that overlap it."""
    if wanted in stored:
        return read(wanted)
    overlaps = {region: _overlap(region, wanted) for region in stored}
    if sum(math.prod(map(len, overlap)) for overlap in overlaps.values()) != math.prod(map(len, wanted)):
        raise ValueError("the slices of a tensor do not cover it")
    parts = {region: read(region) for region, overlap in overlaps.items() if all(overlap)}
    array = np.zeros(list(map(len, wanted)), next(iter(parts.values()), read(stored[0])).dtype)
    for region, part in parts.items():
        array[_within(overlaps[region], wanted)] = part[_within(overlaps[region], region)]
    return array


def _extents(stored: IndexEntry.Slice) -> list[tuple[int, ...]]:
    return [(each.start, each.length) if each.HasField("length") else (0, _WHOLE_AXIS) for each in stored.extent]


def _region(extents: Sequence[tuple[int, ...]], shape: Sequence[int]) -> Region:
    region = []
    for (start, length), size in zip(extents, shape, strict=True):
        region.append(range(size) if length == _WHOLE_AXIS else range(start, start + length))
        if not 0 <= region[-1].start <= region[-1].stop <= size:
            raise ValueError(f"a slice lies outside a tensor of the shape {list(shape)}")
    return tuple(region)


def _signed(number: int) -> bytes:
    """Seven bits for each byte, after as many marks as there are bytes."""
    length = (~number if number < 0 else number).bit_length() // 7 + 1
    marks = ((1 << length) - 1) << 7 * length
    return ((number ^ marks) % (1 << 8 * length)).to_bytes(length, "big")


def _overlap(one: Region, other: Region) -> Region:
    return tuple(range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(one, other, strict=True))


def _within(inner: Region, outer: Region) -> tuple[slice, ...]:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True))
