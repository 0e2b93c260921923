"""Types of lists of tensors. Elements may differ in a size that is left open, so each read gives it a new symbol."""

from typing import Any

from opgraph.shape_inference.sizes import Shape, fresh
from opgraph.shape_inference.tensor_type import TensorType


def new(length: TensorType, element_shape: TensorType, **_: Any) -> Shape | None:
    return _stated(element_shape)


def changed(items: TensorType, *_: TensorType | None, **__: Any) -> Shape | None:
    return items.shape


def get(items: TensorType, element_shape: TensorType, index: TensorType) -> Shape:
    return _of_element(items, element_shape)


def gather(items: TensorType, element_shape: TensorType, indexes: TensorType | None) -> Shape:
    return (indexes.shape[0] if indexes is not None and indexes.shape else fresh(), *_of_element(items, element_shape))


def concat(items: TensorType, element_shape: TensorType) -> list[Shape | None]:
    return [None if items.shape is None else (fresh(), *_opened(items.shape[1:])), (fresh(),)]


def _of_element(items: TensorType, element_shape: TensorType) -> Shape:
    stated = _stated(element_shape)
    return stated if items.shape is None and stated is not None else _opened(items.sizes)


def _stated(element_shape: TensorType) -> Shape | None:
    return None if element_shape.values is None or element_shape.shape == () else _opened(element_shape.values)


def _opened(sizes: Shape) -> Shape:
    return tuple(size if isinstance(size, int) and size >= 0 else fresh() for size in sizes)
