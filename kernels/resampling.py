"""Which input positions each output position of `resize` reads, and with what weights. Every device uses these tables.

Positions and cubic weights are rounded to float32, as in TensorFlow. Trained networks expect that rounding, which
decides the pixel that "nearest" picks, and whether a cast makes 254 or 255 of a white area.
"""

from typing import NamedTuple

import numpy as np

from opgraph.dtypes import FLOAT32, FLOAT64, INT64, Array

_CUBIC_STEPS = 1024  # a cubic sample's offset is rounded to this fraction of a pixel
_HALF = np.float32(0.5)


class Taps(NamedTuple):
    """Along one axis, output o is the sum over t of weights[o, t] * input[indexes[o, t]]."""

    indexes: Array  # int64, all inside the input
    weights: Array  # float64


def resize_taps(method: str, sampling: str, length: int, count: int) -> Taps:
    """Return the taps that take an axis of `length` elements to `count`."""
    corners = sampling == "align_corners" and count > 1
    scale = np.float32(length - corners) / np.float32(count - corners)
    places = np.arange(count, dtype=FLOAT32)
    if method == "area":
        indexes, weights = _area(places * scale, (places + 1) * scale, scale)
    elif method == "nearest":
        indexes, weights = _nearest(places, scale, sampling)
    else:
        positions = (places + _HALF) * scale - _HALF if sampling == "half_pixel" else places * scale
        indexes, weights = _linear(positions) if method == "linear" else _cubic(positions, length, sampling)
    return Taps(np.clip(indexes, 0, length - 1).astype(INT64), weights.astype(FLOAT64))


def _nearest(places: Array, scale: np.float32, sampling: str) -> Taps:
    positions = ((places + _HALF if sampling == "half_pixel" else places) * scale).astype(FLOAT64)
    picked = np.floor(positions + 0.5 if sampling == "align_corners" else positions)
    return Taps(picked[:, None], np.ones((len(places), 1)))


def _linear(positions: Array) -> Taps:
    offsets = (positions - np.floor(positions)).astype(FLOAT64)
    return Taps(np.stack([np.floor(positions), np.ceil(positions)], 1), np.stack([1 - offsets, offsets], 1))


def _cubic(positions: Array, length: int, sampling: str) -> Taps:
    steps = np.arange(-1, 3)
    indexes = np.floor(positions)[:, None] + steps
    offsets = np.rint((positions - np.floor(positions)) * _CUBIC_STEPS) / _CUBIC_STEPS
    distance = np.abs(offsets[:, None] - steps)
    a = -0.5 if sampling == "half_pixel" else -0.75
    near = (a + 2) * distance**3 - (a + 3) * distance**2 + 1
    weights = np.where(distance <= 1, near, a * (distance - 1) * (distance - 2) ** 2).astype(FLOAT32)
    if sampling == "half_pixel":
        weights = np.where((indexes >= 0) & (indexes < length), weights, 0)
        weights *= 1 / weights.cumsum(1)[:, -1:]
    return Taps(indexes, weights)


def _area(starts: Array, ends: Array, scale: np.float32) -> Taps:
    first, last = np.floor(starts)[:, None], np.ceil(ends)[:, None] - 1
    indexes = first + np.arange(max(int((last - first).max()), 0) + 1)
    covered = np.maximum(np.minimum(indexes + 1, ends[:, None]) - np.maximum(indexes, starts[:, None]), 0)
    # A spare tap repeats the last real one, so that it brings in no infinity from outside the area.
    return Taps(np.minimum(indexes, np.maximum(first, last)), covered / scale if scale else np.ones_like(covered))
