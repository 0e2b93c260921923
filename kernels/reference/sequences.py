"""Ops that run along an axis, or put its elements in order."""

import math
from typing import Any

import numpy as np

from opgraph.dtypes import INT64, STRING, Array
from opgraph.errors import Error
from opgraph.kernels.reference.precision import widen, widened


@widened
def progression(start: Array, step: Array, *, count: int) -> Any:
    return start + np.arange(count, like=start).astype(start.dtype) * step


def _running(combine: np.ufunc, x: Array, first: float, axis: int, exclusive: bool, reverse: bool) -> Array:
    order = slice(None, None, -1 if reverse else 1)
    rows = np.moveaxis(x, axis, 0)[order]
    totals = combine.accumulate(rows, 0, x.dtype)
    if exclusive:
        totals = np.concatenate([np.full_like(totals[:1], first), totals[:-1]])
    return np.moveaxis(totals[order], 0, axis)


@widened
def cumsum(x: Array, *, axis: int, exclusive: bool, reverse: bool) -> Array:
    return _running(np.add, x, 0, axis, exclusive, reverse)


@widened
def cumprod(x: Array, *, axis: int, exclusive: bool, reverse: bool) -> Array:
    return _running(np.multiply, x, 1, axis, exclusive, reverse)


@widened
def log_cumsum_exp(x: Array, *, axis: int, exclusive: bool, reverse: bool) -> Array:
    return _running(np.logaddexp, x, -np.inf, axis, exclusive, reverse)


@widened
def linear_scan(x: Array, factors: Array, *, axis: int, reverse: bool) -> Array:
    y = np.zeros_like(x)
    terms, scales, totals = (np.moveaxis(each, axis, 0)[:: -1 if reverse else 1] for each in (x, factors, y))
    totals[1:2] = terms[:-1][:1]
    for place in range(1, len(totals) - 1):
        totals[place + 1] = scales[place] * totals[place] + terms[place]
    return y


def flip(x: Array, *, axis: tuple[int, ...]) -> Array:
    return np.flip(x, axis) if axis else x


def split_evenly(x: Array, *, count: int, axis: int) -> list[Array]:
    return np.split(x, count, axis)


def top_k(x: Array, *, k: int) -> tuple[Array, Array]:
    if k > x.shape[-1]:
        raise Error(f"there are fewer than {k} values")
    # A stable rising sort of the mirror image, read backwards, puts the first of equal values first.
    indexes = x.shape[-1] - 1 - np.argsort(widen(x)[..., ::-1], axis=-1, kind="stable")[..., ::-1][..., :k]
    return np.take_along_axis(x, indexes, -1), indexes.astype(INT64)


def search_sorted(bounds: Array, values: Array, *, inclusive: bool) -> Array:
    if bounds.shape[:-1] != values.shape[:-1]:
        raise Error("the rows do not pair up")
    counts = np.empty(values.shape, INT64)
    for row in np.ndindex(bounds.shape[:-1]):
        counts[row] = np.searchsorted(widen(bounds[row]), widen(values[row]), "right" if inclusive else "left")
    return counts


def unique(x: Array) -> tuple[Array, Any, Any]:
    sortable = np.unique(x, return_inverse=True)[1] if x.dtype == STRING else widen(x)
    rows = sortable.reshape(len(x), math.prod(x.shape[1:]))
    order = np.lexsort(rows.T) if rows.size else np.arange(len(x))
    is_first = np.ones(len(x), bool)
    is_first[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    firsts = order[is_first]  # as the sort is stable
    indexes = np.empty(len(x), INT64)
    indexes[order] = np.argsort(np.argsort(firsts))[np.cumsum(is_first) - 1]
    return x[np.sort(firsts)], indexes, np.bincount(indexes).astype(INT64)
