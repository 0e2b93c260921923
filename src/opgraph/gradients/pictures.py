"""Resampling is linear in the picture, so each op and its adjoint are each other's gradient."""

from opgraph import ops
from opgraph.gradients.parts import Gradient, attrs_of, spatial_sizes
from opgraph.graph.value import Node, Value


def _sizes(node: Node) -> Value:
    return spatial_sizes(node.input(0), node.attrs["layout"])


def resize(node: Node, dy: Value) -> Gradient:
    return ops.resize_grad(dy, _sizes(node), **attrs_of(node, without=["size"]))


def resize_grad(node: Node, ddx: Value) -> Gradient:
    return ops.resize(ddx, _sizes(node), **attrs_of(node, without=["dims"]))
