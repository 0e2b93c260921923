"""The shape of bytes that are read as another dtype."""

from opgraph.dtypes import DType
from opgraph.shape_inference.rules import require
from opgraph.shape_inference.sizes import Shape, equal
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import NotKnownYet


def bitcast(x: TensorType, *, dtype: DType) -> Shape:
    if x.dtype is None:
        raise NotKnownYet
    if dtype.itemsize <= x.dtype.itemsize:
        parts = x.dtype.itemsize // dtype.itemsize
        return x.sizes if parts == 1 else (*x.sizes, parts)
    parts = dtype.itemsize // x.dtype.itemsize
    require("parts_fill_element", len(x.sizes) > 0 and equal(x.sizes[-1], parts), f"one {dtype} has {parts} parts")
    return x.sizes[:-1]
