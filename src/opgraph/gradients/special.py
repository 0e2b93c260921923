"""Gradient rules of the special functions."""

from opgraph import ops
from opgraph.gradients.parts import Gradient, Gradients, zeros_like
from opgraph.graph.value import Node, Value


def log_gamma(node: Node, dy: Value) -> Gradient:
    x = node.input(0)
    return dy * ops.polygamma(zeros_like(x), x)


def atan2(node: Node, dz: Value) -> Gradients:
    x, y = node.input(0), node.input(1)
    scaled = dz / (x * x + y * y)
    return lambda: scaled * y, lambda: -scaled * x
