"""A list of tensors as two vectors: its elements end to end, and its layout.

A layout holds whether the list is growable, its `element_shape`, and the shape of each element. Each shape is its rank
and then its sizes, or only -1 for any shape or for an element that is not set.
"""

import math
from collections.abc import Iterator

import numpy as np

from opgraph.dtypes import Array
from opgraph.errors import Error
from opgraph.kernels.reference.tensor_list import OpenShape, TensorList


def layout(*lists: TensorList) -> Array:
    shapes = [lists[0].element_shape if len(lists) == 1 else None]
    for index in range(max(items.length for items in lists)):
        elements = (_element(items, index) for items in lists)
        shapes.append(next((element.shape for element in elements if element is not None), None))
    words = (word for shape in shapes for word in ((-1,) if shape is None else (len(shape), *shape)))
    return np.array([lists[0].growable, *words], np.int64)


def pack(items: TensorList, layout: Array) -> Array:
    parts = [np.zeros(0, items.dtype)]
    for index, shape in enumerate(list(_shapes(layout))[1:]):
        if shape is not None:
            element = _element(items, index)
            if element is not None and element.shape != shape:
                raise Error(f"element {index} has the shape {list(element.shape)}, and not {list(shape)}")
            parts.append(np.zeros(math.prod(shape), items.dtype) if element is None else element.ravel())
    return np.concatenate(parts)


def unpack(x: Array, layout: Array) -> TensorList:
    element_shape, *shapes = _shapes(layout)
    elements, start = {}, 0
    for index, shape in enumerate(shapes):
        if shape is not None:
            elements[index] = x[start : start + math.prod(shape)].reshape(shape)
            start += math.prod(shape)
    return TensorList(x.dtype, 0, element_shape, bool(layout[0])).updated(elements, len(shapes))


def _element(items: TensorList, index: int) -> Array | None:
    return items.element(index) if index < items.length else None


def _shapes(layout: Array) -> Iterator[OpenShape]:
    words = iter(layout[1:].tolist())
    for rank in words:
        yield None if rank < 0 else tuple(next(words) for _ in range(rank))
