"""Attention, where any number of scalings and masks may lie between the two products.

query --+
        matmul -- * or / a number -- + or - a mask -- softmax --+
key ----+                                                       matmul
value ----------------------------------------------------------+
"""

import math
from typing import NamedTuple

from opgraph import ops
from opgraph.graph.value import Node, Value
from opgraph.passes.layouts import transposed
from opgraph.passes.rewriting import Uses, operand_orders, producer, scalar_of

_MOST_STEPS = 6  # between the first product and the softmax


class _Scores(NamedTuple):
    """product * scale + mask"""

    product: Node
    scale: float = 1.0
    mask: Value | None = None


def _scores(value: Value, uses: Uses, steps: int) -> _Scores | None:
    node = producer(value, "matmul", "multiply", "divide", "add", "subtract")
    if node is None or uses[value] > 1 or not steps:
        return None
    op = node.op.name
    if op == "matmul":
        return _Scores(node)
    for earlier, other in operand_orders(node):
        number = scalar_of(other)
        is_finite = number is not None and math.isfinite(number)
        if earlier.shape != value.shape or (found := _scores(earlier, uses, steps - 1)) is None:
            continue
        product, scale, mask = found
        if op in ("add", "subtract"):
            if is_finite:  # A softmax is blind to it.
                return found
            term = other if op == "add" else -other
            return _Scores(product, scale, term if mask is None else mask + term)
        if number and is_finite:
            factor = number if op == "multiply" else 1 / number
            return _Scores(product, scale * factor, None if mask is None else mask * factor)
    return None


def _as_heads(x: Value, flipped: bool) -> Value:
    x = ops.reshape(x, (1,) * (4 - len(x.type.sizes)) + x.type.sizes)
    return transposed(x, (0, 1, 3, 2)) if flipped else x


def attention(node: Node, uses: Uses) -> Value | None:
    weights, value = node.operands
    softmax, rank = producer(weights, "softmax"), len(weights.type.sizes)
    if softmax is None or uses[weights] > 1 or node.attrs["transpose_a"] or softmax.attrs["axis"] not in (-1, rank - 1):
        return None
    if rank not in (3, 4) or (scores := _scores(softmax.input(0), uses, _MOST_STEPS)) is None:
        return None
    product, (query, key) = scores.product, scores.product.operands
    if any(x.type.sizes[:-2] != weights.type.sizes[:-2] or 0 in x.type.sizes for x in (query, key, value)):
        return None
    query, key = _as_heads(query, product.attrs["transpose_a"]), _as_heads(key, not product.attrs["transpose_b"])
    y = ops.attention(query, key, _as_heads(value, node.attrs["transpose_b"]), scores.mask, scale=scores.scale)
    return ops.reshape(y, node.outputs[0].type.sizes)


RULES = {"matmul": (attention,)}
