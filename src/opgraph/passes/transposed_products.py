"""Rules that let a matrix product do the transposes around it. Those of weights in training do not fold."""

from opgraph.graph.value import Node, Value
from opgraph.passes.layouts import order_of
from opgraph.passes.plan_graph import constant_of
from opgraph.passes.rewriting import Uses, clone, producer


def _swaps_last_axes(transpose: Node) -> bool:
    rank = len(order := order_of(transpose))
    return order == (*range(rank - 2), rank - 1, rank - 2)


def flip_factors(node: Node, _: Uses) -> tuple[Value, ...] | None:
    """Read a transposed factor where it lies. Beside constant weights the product has a faster kernel as it is."""
    factors, flips = list(node.operands), {}
    for place, name in enumerate(("transpose_a", "transpose_b")):
        if (source := producer(factors[place], "transpose")) is not None and _swaps_last_axes(source):
            factors[place], flips[name] = source.input(0), not node.attrs[name]
    return clone(node, factors, **flips) if flips and constant_of(factors[1]) is None else None


def swap_factors(node: Node, uses: Uses) -> tuple[Value, ...] | None:
    """The transpose of a product is the product of the transposes, in the other order."""
    product = producer(node.input(0), "matmul")
    if product is None or uses[node.input(0)] > 1 or not _swaps_last_axes(node):
        return None
    if any(map(constant_of, product.operands)):
        return None
    flip_a, flip_b = product.attrs["transpose_a"], product.attrs["transpose_b"]
    return clone(product, product.operands[::-1], transpose_a=not flip_b, transpose_b=not flip_a)
