"""Ops that measure, cut, join or change strings."""

import math
import re
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from opgraph.dtypes import INT64, Array
from opgraph.errors import Error
from opgraph.kernels.reference.text.arrays import array_of, listed, mapped

# Only a byte that does not continue a character starts one, so that damaged UTF-8 is counted too.
_CONTINUING_BYTES = bytes(range(0x80, 0xC0))
_CHARACTER = re.compile(rb"[^\x80-\xbf][\x80-\xbf]*|[\x80-\xbf]+")


def change_case(x: Array, *, to: str, unicode: bool) -> Array:
    if not unicode:
        return mapped(getattr(bytes, to), x)
    change = getattr(str, to)
    return mapped(lambda text: change(text.decode(errors="replace")).encode(), x)


def string_length(x: Array, *, unit: str) -> Array:
    return mapped(len if unit == "byte" else lambda text: len(text.translate(None, _CONTINUING_BYTES)), x, INT64)


def substring(x: Array, start: Array, length: Array, *, unit: str) -> Array:
    def cut(text: bytes, first: int, count: int) -> bytes:
        units = text if unit == "byte" else _CHARACTER.findall(text)
        if abs(first) > len(units):
            raise Error(f"the position {first} is outside a string of {len(units)} {unit}s")
        part = units[first:] if count < 0 else units[first:][:count]
        return part if isinstance(part, bytes) else b"".join(part)

    operands = np.broadcast_arrays(x, start, length)
    return array_of(map(cut, *map(listed, operands)), operands[0].shape)


def append_strings(x: Array, y: Array) -> Any:
    return np.add(x, y)


def reduce_join(x: Array, separator: Array, *, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    joined = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
    kept = [place for place in range(x.ndim) if place not in joined]
    sizes = [math.prod(x.shape[place] for place in places) for places in (kept, joined)]
    rows = x.transpose([*kept, *joined]).reshape(sizes).tolist()
    shape = [1 if place in joined else size for place, size in enumerate(x.shape) if keepdims or place in kept]
    return array_of(map(separator.item().join, rows), tuple(shape))
