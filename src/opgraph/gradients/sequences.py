"""Gradient rules of the ops that run along an axis."""

from opgraph import ops
from opgraph.gradients.parts import Gradient, Gradients, as_type, computing_dtype
from opgraph.graph.value import Node, Value


def progression(node: Node, dy: Value) -> Gradients:
    places = ops.progression(dy.graph.innermost().constant(0, dy.dtype), 1, node.attrs["count"])
    return lambda: ops.reduce_sum(dy), lambda: ops.reduce_sum(dy * places)


def cumsum(node: Node, dy: Value) -> Value:
    return ops.cumsum(dy, node.attrs["axis"], exclusive=node.attrs["exclusive"], reverse=not node.attrs["reverse"])


def cumprod(node: Node, dy: Value) -> Value:
    """The products of the other elements. The first zero along the axis is kept out of the division."""
    x = as_type(node.input(0), computing_dtype(dy))
    is_zero = ops.equal(x, 0)
    zeros_before = ops.cumsum(ops.cast(is_zero, "int64"), **{**node.attrs, "exclusive": True})
    is_first_zero = is_zero & ops.equal(zeros_before, 0)

    def through(factors: Value) -> Value:
        return cumsum(node, as_type(dy, x.dtype) * ops.cumprod(factors, **node.attrs))

    return ops.where(is_first_zero, through(ops.where(is_first_zero, 1, x)), through(x) / ops.where(is_zero, 1, x))


def flip(node: Node, dy: Value) -> Value:
    return ops.flip(dy, node.attrs["axis"])


def top_k(node: Node, d_values: Value, _: Value | None) -> Gradient:
    shape = ops.shape_of(node.input(0))
    rows, k = ops.reduce_prod(shape[:-1]), ops.shape_of(d_values)[-1]
    picked, places = (ops.reshape(each, [rows, k]) for each in (d_values, node.outputs[1]))
    return ops.reshape(ops.gather_grad(picked, places, [rows, shape[-1]], axis=1, batch_dims=1), shape)
