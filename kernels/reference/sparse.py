"""Ops on the rows of ragged tensors and the coordinates of sparse ones."""

import math

import numpy as np

from opgraph.dtypes import INT64, Array
from opgraph.errors import Error


def ragged_coordinates(counts: Array) -> Array:
    if (counts < 0).any():
        raise Error(f"a row cannot hold {counts.min()} values")
    rows = np.repeat(np.arange(len(counts)), counts)
    coordinates = np.empty((len(rows), 2), INT64)
    coordinates[:, 0] = rows
    coordinates[:, 1] = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    return coordinates


def pad_rows(values: Array, counts: Array, fill: Array, shape: Array) -> Array:
    if counts.sum() != len(values) or (counts < 0).any():
        raise Error(f"the lengths of the rows must be from 0, and add up to the {len(values)} values")
    least = len(counts), int(counts.max(initial=0))
    height, width = (needed if size < 0 else size for size, needed in zip(shape.tolist(), least, strict=True))
    kept = np.minimum(counts[:height], width)
    if kept.sum() < len(values):
        rows, columns = ragged_coordinates(kept).T
        values = values[(np.cumsum(counts) - counts)[rows] + columns]
    y = np.full((height, width), fill)
    y[: len(kept)][np.arange(width) < kept[:, None]] = values
    return y


def reshape_coordinates(coordinates: Array, shape: Array, wanted: Array) -> tuple[Array, Array]:
    old, new = shape.tolist(), wanted.tolist()
    if new.count(-1) == 1 and (given := -math.prod(new)) > 0:
        new[new.index(-1)] = math.prod(old) // given
    overflows = math.prod(old) >= 2**63 and old != wanted.tolist()
    if min(old + new, default=0) < 0 or math.prod(old) != math.prod(new) or overflows:
        raise Error(f"a tensor of the shape {old} cannot take the shape {wanted.tolist()}")
    if old == new:
        return coordinates, shape
    strides, new_strides = (np.array([math.prod(s[axis + 1 :]) for axis in range(len(s))], INT64) for s in (old, new))
    sizes = np.array(new, INT64)
    return (coordinates @ strides)[:, None] // np.maximum(new_strides, 1) % np.maximum(sizes, 1), sizes


def fill_empty_rows(coordinates: Array, count: Array) -> tuple[Array, Array, Array, Array]:
    rows = coordinates[:, 0]
    if count < 0 or (len(rows) and not 0 <= rows.min() <= rows.max() < count):
        raise Error(f"a coordinate is outside the {count} rows")
    is_empty = np.ones(int(count), bool)
    is_empty[rows] = False
    added = np.zeros((np.count_nonzero(is_empty), coordinates.shape[1]), INT64)
    added[:, 0] = np.flatnonzero(is_empty)
    every = np.concatenate([coordinates, added])
    order = np.argsort(every[:, 0], kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return every[order], np.minimum(order, len(rows)), is_empty, places[: len(rows)]
