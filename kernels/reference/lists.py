"""Lists of tensors. The planner calls the kernels that make lists too, with stand-ins that have only a shape."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import STRING, Array, DType
from opgraph.errors import Error
from opgraph.kernels.reference.tensor_list import OpenShape, TensorList

_LONGEST = 1 << 24  # a length costs nothing until the list is stacked, so no limit on tensors would catch it
_MOST_ZEROS = 1 << 30


def new(length: Array, element_shape: Array, *, dtype: DType, growable: bool) -> TensorList:
    return TensorList(dtype, _as_length(length), _as_shape(element_shape), growable)


def length(items: TensorList) -> Array:
    return np.array(items.length, np.int32)


def resize(items: TensorList, length: Array) -> TensorList:
    count = _as_length(length)
    return items.updated(dict.fromkeys(range(count, items.length)), count)


def set_element(items: TensorList, index: Array, x: Array, *, grow: bool) -> TensorList:
    _merged(items.element_shape, x.shape)
    return items.updated({int(index): x}, _length_after(items, index, grow))


def set_row(x: Array, index: Array, row: Array) -> Array:
    _require_inside([int(index)], len(x))
    y = x.copy()
    y[index] = row
    return y


def scatter(items: TensorList, x: Array, indexes: Array | None, *, grow: bool) -> TensorList:
    _merged(items.element_shape, x.shape[1:])
    counting = np.arange(_as_length(x.shape[0]))
    indexes = counting if indexes is None else indexes
    count = _length_after(items, indexes, grow)
    if count == len(counting) and np.array_equal(indexes, counting):
        return TensorList(items.dtype, count, items.element_shape, items.growable, rows=x)
    return items.updated({index: x[row, ...] for row, index in enumerate(indexes.tolist())}, count)


def split(items: TensorList, x: Array, lengths: Array) -> TensorList:
    if (lengths < 0).any() or lengths.sum() != len(x):
        raise Error(f"the lengths {lengths} must add up to {len(x)}, and none may be negative")
    if items.length > len(lengths) or (items.length < len(lengths) and not items.growable):
        raise Error(f"there are {len(lengths)} lengths for a list of {items.length}")
    parts = np.split(x, np.cumsum(lengths))[:-1]
    for part in parts:
        _merged(items.element_shape, part.shape)
    return items.updated(dict(enumerate(parts)), len(parts))


def get(items: TensorList, element_shape: Array, index: Array) -> Any:
    (element,) = elements(items, element_shape, index)
    return _zeros(items, element_shape) if element is None else element


def gather(items: TensorList, element_shape: Array, indexes: Array | None) -> Array:
    chosen = elements(items, element_shape, indexes)
    shapes = {element.shape for element in chosen if element is not None}
    if len(shapes) > 1:
        raise Error(f"cannot stack elements of different shapes: {' and '.join(map(str, sorted(shapes)[:3]))}")
    if not shapes:
        return _zeros(items, element_shape, len(chosen))
    zeros: Any = _filled(shapes.pop(), items.dtype) if any(element is None for element in chosen) else None
    return np.stack([zeros if element is None else element for element in chosen])


def concat(items: TensorList, element_shape: Array) -> tuple[Array, Array]:
    chosen = elements(items, element_shape, None)
    if not chosen:
        shape = _merged(items.element_shape, _as_shape(element_shape))
        return _filled(shape and (0, *shape[1:]), items.dtype), np.zeros(0, np.int64)
    zeros: Any = _zeros(items, element_shape) if any(element is None for element in chosen) else None
    parts = [zeros if element is None else element for element in chosen]
    shapes = {part.shape for part in parts}
    if () in shapes or len({shape[1:] for shape in shapes}) > 1:
        raise Error(f"cannot join elements along their first axis: {' and '.join(map(str, sorted(shapes)[:3]))}")
    return np.concatenate(parts), np.array([len(part) for part in parts], np.int64)


def elements(items: TensorList, element_shape: Array, indexes: Array | None) -> list[Any]:
    """Return the elements at the indexes, or all of them, with None for one that is not set."""
    expected = _merged(items.element_shape, _as_shape(element_shape))
    places = range(items.length) if indexes is None else np.ravel(indexes).tolist()
    _require_inside(places, items.length)
    chosen = [items.element(place) for place in places]
    for shape in {element.shape for element in chosen if element is not None}:
        _merged(expected, shape)
    return chosen


def _length_after(items: TensorList, indexes: Array, grow: bool) -> int:
    places = np.ravel(indexes).tolist()
    count = max(items.length, _as_length(max([-1, *places]) + 1)) if grow or items.growable else items.length
    _require_inside(places, count)
    return count


def _require_inside(places: Sequence[int], count: int) -> None:
    for place in (min(places), max(places)) if places else ():
        if not 0 <= place < count:
            raise Error(f"the index {place} is outside a list of {count}")


def _as_length(given: Array | int) -> int:
    if not 0 <= int(given) <= _LONGEST:
        raise Error(f"a list has from 0 to {_LONGEST:,} elements, not {int(given):,}")
    return int(given)


def _as_shape(given: Array) -> OpenShape:
    if given.ndim > 1 or (given < -1).any() or (given.ndim == 0 and given != -1):
        raise Error(f"{given} is no shape for a list's elements")
    return tuple(given.tolist()) if given.ndim else None


def _merged(first: OpenShape, second: OpenShape) -> OpenShape:
    if first is None or second is None:
        return second if first is None else first
    if len(first) != len(second) or any(a != b and min(a, b) >= 0 for a, b in zip(first, second, strict=True)):
        raise Error(f"the list's elements have the shape {list(first)}, which {list(second)} does not fit")
    return tuple(map(max, first, second))


def _zeros(items: TensorList, element_shape: Array, *count: int) -> Array:
    """Return what elements that are not set read as. Those that are set settle any size that is left open."""
    shape = _merged(items.element_shape, _as_shape(element_shape))
    if shape is None or -1 in shape:
        for index in items.set_indexes():
            shape = _merged(shape, items.element(index).shape)
    return _filled(None if shape is None else (*count, *shape), items.dtype)


def _filled(shape: OpenShape, dtype: DType) -> Array:
    if shape is None or -1 in shape:
        raise Error("it reads an element that was never set, or an empty list, and the elements' shape is not known")
    zeros = np.broadcast_to(np.array(b"" if dtype == STRING else 0, dtype), shape)
    if zeros.size > _MOST_ZEROS:
        raise Error(f"elements that were never set would read as {zeros.size:,} zeros")
    return zeros.copy()
