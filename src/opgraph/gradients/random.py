"""Gradient rules of the ops that draw random numbers. Expanding one again would draw others."""

from opgraph.expansions.random import thinned
from opgraph.graph.value import Node, Value


def dropout(node: Node, dy: Value, _: Value | None) -> Value:
    return thinned(dy, node.outputs[1], node.attrs["rate"])
