"""Resampling of pictures, one axis at a time, and its adjoint."""

import numpy as np

from opgraph.dtypes import FLOAT64, Array
from opgraph.errors import Error
from opgraph.kernels.reference.precision import widen
from opgraph.kernels.reference.windows import Ints
from opgraph.kernels.resampling import Taps, resize_taps


def _spatial_axes(layout: str) -> Ints:
    return (1, 2) if layout == "channels_last" else (2, 3)


def _along(weights: Array, axis: int, x: Array) -> Array:
    return weights.astype(x.dtype).reshape(-1, *[1] * (x.ndim - 1 - axis))


def _read(x: Array, axis: int, taps: Taps) -> Array:
    columns = zip(taps.indexes.T, taps.weights.T, strict=True)
    total: Array = sum(np.take(x, indexes, axis) * _along(weights, axis, x) for indexes, weights in columns)
    return total


def _spread(dy: Array, axis: int, taps: Taps, length: int) -> Array:
    dx = np.zeros((*dy.shape[:axis], length, *dy.shape[axis + 1 :]), dy.dtype)
    for indexes, weights in zip(taps.indexes.T, taps.weights.T, strict=True):
        np.add.at(dx, (*[slice(None)] * axis, indexes), dy * _along(weights, axis, dy))
    return dx


def resize(x: Array, *, size: Ints, method: str, sampling: str, layout: str) -> Array:
    rounds = x.dtype.kind in "iu" and method != "nearest"
    y = x.astype(FLOAT64) if rounds else widen(x)
    for axis, count in zip(_spatial_axes(layout), size, strict=True):
        if x.shape[axis] == 0:
            raise Error("an empty picture cannot be resized")
        taps = resize_taps(method, sampling, x.shape[axis], count)
        y = np.take(y, taps.indexes[:, 0], axis) if method == "nearest" else _read(y, axis, taps)
    if rounds:
        limits = np.iinfo(x.dtype)
        # The largest 64-bit integers round up, out of range, when they become floats.
        y = np.clip(np.rint(y), limits.min, np.nextafter(float(limits.max + 1), 0))
    return y.astype(x.dtype, copy=False)


def resize_grad(dy: Array, *, dims: Ints, method: str, sampling: str, layout: str) -> Array:
    dx = widen(dy)
    for axis, length in zip(_spatial_axes(layout), dims, strict=True):
        if dy.shape[axis] == 0:
            raise Error("no picture is resized to an empty one")
        dx = _spread(dx, axis, resize_taps(method, sampling, length, dy.shape[axis]), length)
    return dx.astype(dy.dtype, copy=False)
