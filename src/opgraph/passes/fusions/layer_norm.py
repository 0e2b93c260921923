"""Layer norm, with mean = reduce_mean(x, -1) and r = rsqrt(reduce_mean((x - mean) ** 2, -1) + epsilon).

(x - mean) * r * gamma + beta                 PyTorch's exporter, which divides by a sqrt
x * (r * gamma) + (beta - mean * r * gamma)   tf.nn.batch_normalization
normalize_batch(one item of x, ones, zeros)   Keras 2, with a channel for each row
"""

import math
from typing import NamedTuple

from opgraph import ops
from opgraph.graph.value import Node, Value
from opgraph.passes.fusions.polynomials import is_formula, multiplied_out, sources, term
from opgraph.passes.plan_graph import constant_of
from opgraph.passes.rewriting import Uses, clone, producer, scalar_of
from opgraph.shape_inference.helpers import positions


class _Deviation(NamedTuple):
    x: Value
    mean: Value
    epsilon: float


def _averaged_rows(value: Value) -> Value | None:
    """Return the tensor whose means along the last axis a value holds, with that axis kept."""
    reshape = producer(value, "reshape")
    mean = producer(value if reshape is None else reshape.input(0), "reduce_mean")
    if mean is None or mean.attrs["axis"] is None:
        return None
    *rows, _ = sizes = mean.input(0).type.sizes or (1,)
    return (
        mean.input(0)
        if positions(mean.attrs["axis"], len(sizes)) == [len(rows)] and value.shape == (*rows, 1)
        else None
    )


def _deviation(root: Node) -> _Deviation | None:
    """Read a sqrt or an rsqrt as that of a tensor's variance plus a number."""
    shifted = producer(root.input(0), "add")
    for variance, shift in (shifted.operands, shifted.operands[::-1]) if shifted else ():
        epsilon, squares = scalar_of(shift), _averaged_rows(variance)
        if epsilon is None or squares is None or not squares.node.inputs:
            continue
        centered = producer(distance := squares.node.input(0), "subtract")
        if centered is not None and is_formula(squares, [distance], {term(distance, distance): 1}):
            x, mean = centered.operands
            return _Deviation(x, mean, epsilon) if _averaged_rows(mean) is x else None
    return None


def _along_rows(value: Value, x: Value) -> Value | None:
    """Return a value as a vector, if it has one element for each place along x's last axis."""
    sizes, length = value.type.sizes, x.type.sizes[-1]
    is_vector = sizes[-1:] == (length,) and math.prod(sizes) == length and len(sizes) <= len(x.type.sizes)
    return ops.reshape(value, [length]) if is_vector else None


def from_moments(node: Node, _: Uses) -> Value | None:
    y = node.outputs[0]
    for root in filter(None, (producer(value, "sqrt", "rsqrt") for value in sources(y))):
        if (deviation := _deviation(root)) is None or deviation.x.shape != y.shape:
            continue
        x, mean, epsilon = deviation
        scale = {(root.outputs[0], 1 if root.op.name == "rsqrt" else -1)}
        found = multiplied_out(y, [x, mean])
        others = {value for each in found for value, _ in each} - {x, mean, root.outputs[0]}
        gammas = [value for value in others if term(value) not in found]
        betas = [value for value in others if term(value) in found]
        formula = {term(x, *gammas) | scale: 1, term(mean, *gammas) | scale: -1} | {term(beta): 1 for beta in betas}
        vectors = {value: _along_rows(value, x) for value in others}
        if found == formula and len(gammas) <= 1 and len(betas) <= 1 and all(v is not None for v in vectors.values()):
            gamma, beta = (vectors[given[0]] if given else None for given in (gammas, betas))
            return ops.layer_norm(x, gamma, beta, epsilon=epsilon)
    return None


def _is_all(value: Value, number: int) -> bool:
    filled = producer(value, "broadcast_to")
    constant = constant_of(value if filled is None else filled.input(0))
    return constant is not None and bool((constant.array() == number).all())


def from_batch_norm(node: Node, _: Uses) -> tuple[Value, ...] | None:
    x, gamma, beta = node.operands
    items, rows, *others = x.type.sizes
    if node.attrs["layout"] != "channels_first" or items != 1 or not (_is_all(gamma, 1) and _is_all(beta, 0)):
        return None
    matrix = ops.reshape(x, [rows, math.prod(others)])
    y = ops.reshape(ops.layer_norm(matrix, epsilon=node.attrs["epsilon"]), x.type.sizes)
    # These two run only if something reads them.
    wide = ops.cast(matrix, "float64")
    mean = ops.reduce_mean(wide, 1)
    variance = ops.reduce_mean(ops.square(wide - ops.expand_dims(mean, 1)), 1)
    return y, ops.cast(mean, gamma.dtype), ops.cast(variance, gamma.dtype)


def absorb_vector(node: Node, uses: Uses) -> Value | None:
    """Make a factor that follows a layer norm its gamma, or a term its beta."""
    y = node.outputs[0]
    for normal, operand in node.operands, node.operands[::-1]:
        reshape = producer(normal, "reshape")
        inner = normal if reshape is None else reshape.input(0)
        norm = producer(inner, "layer_norm")
        if norm is None or max(uses[normal], uses[inner]) > 1 or normal.shape != y.shape:
            continue
        _, gamma, beta = norm.inputs
        is_free = beta is None and (gamma is None or (node.op.name == "add" and gamma.dtype == y.dtype))
        if is_free and inner.type.sizes[-1:] == y.type.sizes[-1:] and (vector := _along_rows(operand, y)) is not None:
            vectors = (gamma, vector) if node.op.name == "add" else (vector, None)
            return clone(norm, [ops.reshape(norm.input(0), y.type.sizes), *vectors])[0]
    return None


RULES = {
    **dict.fromkeys(("multiply", "add"), (from_moments, absorb_vector)),
    **dict.fromkeys(("divide", "subtract"), (from_moments,)),
    "normalize_batch": (from_batch_norm,),
}
