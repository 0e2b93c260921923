"""Gradients of the ops that combine elements along axes."""

from opgraph import ops
from opgraph.gradients.parts import as_type, computing_dtype, share
from opgraph.graph.value import Node, Value


def _aligned(node: Node, reduced: Value) -> Value:
    """Put the reduced axes back with size one, so that the value broadcasts against the input."""
    axis = node.attrs["axis"]
    return reduced if axis is None or node.attrs["keepdims"] else ops.expand_dims(reduced, axis)


def _sums(node: Node, x: Value) -> Value:
    return ops.reduce_sum(x, node.attrs["axis"], keepdims=True)


def reduce_sum(node: Node, dy: Value) -> Value:
    return ops.broadcast_to(_aligned(node, dy), ops.shape_of(node.input(0)))


def reduce_mean(node: Node, dy: Value) -> Value:
    dtype = computing_dtype(dy)  # a count can overflow float16
    return reduce_sum(node, as_type(as_type(dy, dtype) * share(node.input(0), dy, dtype), dy.dtype))


def reduce_prod(node: Node, dy: Value) -> Value:
    """The product of the other elements. Zeros are kept out of the division, which is exact up to second order."""
    x = as_type(node.input(0), computing_dtype(dy))
    is_zero = ops.equal(x, 0)
    nonzero, zeros, counts = ops.where(is_zero, 1, x), ops.where(is_zero, x, 0), ops.cast(is_zero, x.dtype)
    other_zeros = _sums(node, counts) - counts
    of_zeros = ops.where(other_zeros < 1, 1, ops.where(other_zeros < 2, _sums(node, zeros) - zeros, 0))
    of_nonzero = ops.reduce_prod(nonzero, node.attrs["axis"], keepdims=True) / nonzero
    return as_type(_aligned(node, dy), x.dtype) * of_nonzero * of_zeros


def reduce_max(node: Node, dy: Value) -> Value:
    """Equal winners share the gradient."""
    winners = ops.cast(ops.equal(node.input(0), _aligned(node, node.outputs[0])), computing_dtype(dy))
    return winners * (as_type(_aligned(node, dy), winners.dtype) / _sums(node, winners))


reduce_min = reduce_max


def softmax(node: Node, dy: Value) -> Value:
    (y,) = node.outputs
    return y * (dy - _sums(node, dy * y))


def log_softmax(node: Node, dy: Value) -> Value:
    return dy - ops.exp(node.outputs[0]) * _sums(node, dy)


def sum_to(node: Node, dy: Value) -> Value:
    return ops.broadcast_to(dy, ops.shape_of(node.input(0)))
