"""Ops that find elements, or write them, by coordinates."""

import math

import numpy as np

from opgraph.dtypes import INT64, STRING, Array
from opgraph.errors import Error
from opgraph.kernels.reference import reduction
from opgraph.kernels.reference.precision import widen, widened

_COMBINERS: dict[str, np.ufunc] = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}


def nonzero(x: Array) -> Array:
    return np.argwhere(widen(x)).astype(INT64)


def _as_rows(x: Array, coordinates: Array) -> tuple[Array, Array, tuple[int, ...]]:
    """Return x with its indexed axes as one, the row of each point, and the shape of what the points pick."""
    depth = coordinates.shape[-1]
    if depth > x.ndim:
        raise Error("there are more coordinates than axes")
    indexed, rest = x.shape[:depth], x.shape[depth:]
    points = coordinates.reshape(math.prod(coordinates.shape[:-1]), depth)
    if len(outside := points[((points < 0) | (points >= indexed)).any(axis=1)]):
        raise Error(f"the coordinates {outside[0].tolist()} are outside the shape {x.shape}")
    rows = points @ np.array([math.prod(indexed[axis + 1 :]) for axis in range(depth)], INT64)
    return x.reshape((math.prod(indexed), *rest)), rows, (*coordinates.shape[:-1], *rest)


def gather_nd(x: Array, coordinates: Array) -> Array:
    table, rows, shape = _as_rows(x, coordinates)
    return table[rows].reshape(shape)


def scatter_nd(x: Array, coordinates: Array, updates: Array, *, combine: str) -> Array:
    if x.dtype == STRING and combine != "replace":
        raise Error("strings can only be replaced")
    table, rows, shape = _as_rows(x, coordinates)
    if updates.shape != shape:
        raise Error("the updates do not have the shape that gather_nd gives")
    return _combined(table, updates.reshape((len(rows), *table.shape[1:])), rows=rows, combine=combine).reshape(x.shape)


def segment_reduce(x: Array, segments: Array, *, count: int, combine: str) -> Array:
    if x.shape[: segments.ndim] != segments.shape or (segments >= count).any():
        raise Error("the segment numbers do not fit")
    reduce = getattr(reduction, f"reduce_{combine}")
    y = np.empty((count, *x.shape[segments.ndim :]), x.dtype)
    for number in range(count):
        y[number] = reduce(x[segments == number], axis=(0,), keepdims=False)
    return y


@widened
def _combined(x: Array, updates: Array, *, rows: Array, combine: str) -> Array:
    y = x.copy()
    if combine == "replace":
        # NumPy does not promise which of two assignments to one place comes last.
        places, from_end = np.unique(rows[::-1], return_index=True)
        y[places] = updates[::-1][from_end]
    else:
        _COMBINERS[combine].at(y, rows, updates)
    return y
