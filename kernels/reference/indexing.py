"""Ops that find elements, or write them, by coordinates."""

import math

import numpy as np

from opgraph.dtypes import INT64, Array
from opgraph.errors import Error
from opgraph.kernels.reference.precision import widen, widened

_COMBINERS: dict[str, np.ufunc] = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}


def nonzero(x: Array) -> Array:
    return np.argwhere(widen(x)).astype(INT64)


def scatter_nd(x: Array, coordinates: Array, updates: Array, *, combine: str) -> Array:
    depth = coordinates.shape[-1]
    indexed, rest = x.shape[:depth], x.shape[depth:]
    if depth > x.ndim or updates.shape != (*coordinates.shape[:-1], *rest):
        raise Error("the updates do not have the shape that gather_nd gives")
    points = coordinates.reshape(math.prod(coordinates.shape[:-1]), depth)
    if len(outside := points[((points < 0) | (points >= indexed)).any(axis=1)]):
        raise Error(f"the coordinates {outside[0].tolist()} are outside the shape {x.shape}")
    rows = points @ np.array([math.prod(indexed[axis + 1 :]) for axis in range(depth)], INT64)
    table = x.reshape((math.prod(indexed), *rest))
    return _combined(table, updates.reshape((len(rows), *rest)), rows=rows, combine=combine).reshape(x.shape)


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
