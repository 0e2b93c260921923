"""Types of packed lists."""

from opgraph.shape_inference.sizes import Shape, fresh
from opgraph.shape_inference.tensor_type import TensorType


def vector(*_: TensorType) -> Shape:
    return (fresh(),)
