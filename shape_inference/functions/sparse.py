"""Shapes of the ops on ragged and sparse tensors. Where the values of an input are known, limits can bound them."""

from opgraph.shape_inference.sizes import Shape, Size, fresh, maximum
from opgraph.shape_inference.tensor_type import TensorType


def _sizes(x: TensorType, rank: int) -> Shape:
    return tuple(fresh() for _ in range(rank)) if x.shape is None else x.shape


def ragged_coordinates(counts: TensorType) -> Shape:
    return fresh() if counts.values is None else sum(maximum(count, 0) for count in counts.values), 2


def pad_rows(values: TensorType, counts: TensorType, fill: TensorType, shape: TensorType) -> Shape:
    def size(wanted: Size, least: Size) -> Size:
        return wanted if (wanted >= 0) is True else least if (wanted < 0) is True else fresh()

    if shape.values is None:
        return fresh(), fresh()
    return size(shape.values[0], _sizes(counts, 1)[0]), size(shape.values[1], fresh())


def fill_empty_rows(coordinates: TensorType, count: TensorType) -> list[Shape]:
    (given, rank), total = _sizes(coordinates, 2), fresh()
    return [(total, rank), (total,), (fresh() if count.values is None else maximum(count.values[0], 0),), (given,)]
