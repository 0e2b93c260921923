"""Shapes that depend on the data. They are known early for small integer tensors, whose results can then be folded."""

from opgraph.shape_inference.sizes import Shape, Size, fresh
from opgraph.shape_inference.tensor_type import TensorType


def _numbers(x: TensorType) -> tuple[Size, ...] | None:
    return x.values if x.values is not None and all(isinstance(value, int) for value in x.values) else None


def nonzero(x: TensorType) -> Shape:
    numbers = _numbers(x)
    return fresh() if numbers is None else len(numbers) - numbers.count(0), fresh() if x.shape is None else len(x.shape)


def unique(x: TensorType) -> list[Shape | None]:
    if x.shape is None:
        return [None, (fresh(),), (fresh(),)]
    numbers = _numbers(x)
    count = len(set(numbers)) if numbers is not None and len(x.shape) == 1 else fresh()
    return [(count, *x.shape[1:]), x.shape[:1], (count,)]
