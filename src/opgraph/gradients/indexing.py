"""Gradient rules of reading and writing by coordinates."""

from opgraph import ops
from opgraph.gradients.parts import Gradients, as_type, computing_dtype, zeros_like
from opgraph.graph.value import Node, Value


def gather_nd(node: Node, dy: Value) -> Gradients:
    return ops.scatter_nd(zeros_like(node.input(0)), node.input(1), dy, combine="sum"), None


def scatter_nd(node: Node, dy: Value) -> Gradients:
    x, coordinates, updates = node.input(0), node.input(1), node.input(2)
    match node.attrs["combine"]:
        case "sum":
            return dy, None, lambda: ops.gather_nd(dy, coordinates)
        case "replace":
            return _of_replacement(coordinates, updates, dy)
        case "prod":
            return _of_product(x, coordinates, updates, dy)
    return _of_extreme(x, coordinates, updates, node.outputs[0], dy)


def _of_replacement(coordinates: Value, updates: Value, dy: Value) -> Gradients:
    """Of several updates to one place, only the last counts."""
    shape = ops.shape_of(updates)
    numbers = ops.reshape(ops.progression(dy.graph.innermost().constant(1), 1, ops.reduce_prod(shape)), shape)
    winners = ops.scatter_nd(ops.cast(zeros_like(dy), "int64"), coordinates, numbers)
    stays = ops.equal(ops.gather_nd(winners, coordinates), numbers)
    return ops.where(winners > 0, 0, dy), None, ops.where(stays, ops.gather_nd(dy, coordinates), 0)


def _of_extreme(x: Value, coordinates: Value, updates: Value, y: Value, dy: Value) -> Gradients:
    """Equal winners share the gradient."""
    dtype = computing_dtype(dy)
    x_wins = ops.cast(ops.equal(x, y), dtype)
    update_wins = ops.cast(ops.equal(updates, ops.gather_nd(y, coordinates)), dtype)
    shares = as_type(dy, dtype) / ops.scatter_nd(x_wins, coordinates, update_wins, combine="sum")
    return x_wins * shares, None, update_wins * ops.gather_nd(shares, coordinates)


def _of_product(x: Value, coordinates: Value, updates: Value, dy: Value) -> Gradients:
    """The product of the other factors. Zeros are counted, and kept out of the division."""
    is_zero = ops.equal(updates, 0)
    factors, marks = ops.where(is_zero, 1, updates), ops.cast(is_zero, "int64")
    zeros = ops.scatter_nd(ops.cast(zeros_like(dy), "int64"), coordinates, marks, combine="sum")
    d_nonzero = ops.scatter_nd(dy, coordinates, factors, combine="prod")
    of_others = ops.gather_nd(d_nonzero * x, coordinates) / factors
    return ops.where(zeros > 0, 0, d_nonzero), None, ops.where(ops.gather_nd(zeros, coordinates) > marks, 0, of_others)
