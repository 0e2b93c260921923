"""Between arrays of strings and Python's lists, on which the work for each string is fastest."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence, Sized
from typing import Any

import numpy as np

from opgraph.dtypes import INT64, STRING, Array, DType
from opgraph.errors import Error


def listed(x: Array) -> list[Any]:
    elements: list[Any] = x.ravel().tolist()
    return elements


def array_of(elements: Iterable[Any], shape: tuple[int, ...], dtype: DType = STRING) -> Array:
    return np.fromiter(elements, dtype, math.prod(shape)).reshape(shape)


def mapped(function: Callable[[Any], Any], x: Array, dtype: DType = STRING) -> Array:
    return array_of(map(function, listed(x)), x.shape, dtype)


def counts_of(rows: Sequence[Sized], shape: tuple[int, ...]) -> Array:
    return array_of(map(len, rows), shape, INT64)


def flattened(rows: Sequence[Sequence[bytes]], shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Return the strings of all the rows as one vector, and how many each row has."""
    counts = counts_of(rows, shape)
    return array_of(itertools.chain.from_iterable(rows), (int(counts.sum()),)), counts


def rows_of(values: Array, counts: Array) -> list[list[Any]]:
    """Undo `flattened`."""
    lengths, elements = listed(counts), listed(values)
    if min(lengths, default=0) < 0 or sum(lengths) != len(elements):
        raise Error(f"the lengths of the rows must be from 0, and add up to the {len(elements)} values")
    return [elements[start:end] for start, end in itertools.pairwise(itertools.accumulate(lengths, initial=0))]
