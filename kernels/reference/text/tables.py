"""Looks keys up in a table, which is a vector of keys and the values that go with them."""

import itertools
import weakref
from typing import Any

import numpy as np

from opgraph.dtypes import INT64, Array
from opgraph.errors import Error
from opgraph.kernels.reference.text.arrays import array_of, listed

# The place of each key, by the id of an array of keys that cannot change. An entry goes when its array does.
_places: dict[int, dict[Any, int]] = {}


def lookup(x: Array, keys: Array, values: Array, default: Array) -> Array:
    if keys.shape != values.shape[:1]:
        raise Error("the keys and the values do not pair up")
    places = array_of(map(_places_of(keys).get, listed(x), itertools.repeat(-1)), (x.size,), INT64)
    shape = (*x.shape, *values.shape[1:])
    y = values[places].reshape(shape) if len(keys) else np.empty(shape, values.dtype)
    np.copyto(y, np.broadcast_to(default, shape), where=(places < 0).reshape(x.shape + (1,) * (values.ndim - 1)))
    return y


def _places_of(keys: Array) -> dict[Any, int]:
    places = _places.get(id(keys))
    if places is None:
        places = dict(zip(keys.tolist(), itertools.count()))
        if _is_frozen(keys):
            _places[id(keys)] = places
            weakref.finalize(keys, _places.pop, id(keys), None)
    return places


def _is_frozen(array: Any) -> bool:
    """Whether neither an array nor any that it is a view of can be written, as holds for a graph's constants."""
    return not isinstance(array, np.ndarray) or (not array.flags.writeable and _is_frozen(array.base))
