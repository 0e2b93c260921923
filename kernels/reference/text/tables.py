"""Looks keys up in a table, which is a vector of keys and the values that go with them."""

import itertools
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from opgraph.dtypes import INT64, Array
from opgraph.errors import Error
from opgraph.kernels.reference.text.arrays import array_of, listed

Index = TypeVar("Index")

# By the id of an array of keys that cannot change, and by their maker. An entry goes when its array does.
_indexes: dict[tuple[int, object], Any] = {}


def lookup(x: Array, keys: Array, values: Array, default: Array) -> Array:
    places = array_of(map(indexed(keys, _places_of).get, listed(x), itertools.repeat(-1)), x.shape, INT64)
    return values_at(places, keys, values, default)


def values_at(places: Array, keys: Array, values: Array, default: Array) -> Array:
    """A place of -1 gives the default."""
    if keys.shape != values.shape[:1]:
        raise Error("the keys and the values do not pair up")
    shape = (*places.shape, *values.shape[1:])
    y = values.take(places.ravel(), 0).reshape(shape) if len(keys) else np.empty(shape, values.dtype)
    is_missing = (places < 0).reshape(places.shape + (1,) * (values.ndim - 1))
    np.copyto(y, np.broadcast_to(default, shape) if default.ndim else default, where=is_missing)
    return y


def indexed(keys: Array, make: Callable[[Array], Index]) -> Index:
    index: Index | None = _indexes.get(entry := (id(keys), make))
    if index is None:
        index = make(keys)
        if _is_frozen(keys):
            _indexes[entry] = index
            weakref.finalize(keys, _indexes.pop, entry, None)
    return index


def _places_of(keys: Array) -> dict[Any, int]:
    return dict(zip(keys.tolist(), itertools.count()))


def _is_frozen(array: Any) -> bool:
    """Whether neither an array nor any that it is a view of can be written, as holds for a graph's constants."""
    return not isinstance(array, np.ndarray) or (not array.flags.writeable and _is_frozen(array.base))
