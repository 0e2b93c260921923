"""Shapes of the adjoints of irregular ops."""

from opgraph.shape_inference.functions.subscript import cuts
from opgraph.shape_inference.rules import require
from opgraph.shape_inference.sizes import Shape, equal
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import all_of


def subscript_grad(dy: TensorType, *, shape: Shape, form: str, start: Shape, stop: Shape, step: Shape) -> Shape:
    _, taken = cuts(shape, form, start, stop, step)
    if dy.shape is not None:
        same = len(taken) == len(dy.shape) and all_of(map(equal, taken, dy.shape))
        require("dy_matches", same, f"the subscript takes {taken}")
    return shape
