"""Counts the arithmetic of convolutions and products, as if each were computed directly."""

from collections.abc import Mapping, Sequence
from typing import Any

from opgraph.graph.value import Node
from opgraph.kernels.tasks import Task
from opgraph.shape_inference.sizes import Shape, Size, product

COUNTED_OPS = ("conv", "deconv", "conv_filter_grad", "matmul", "einsum", "attention")


def task_flops(task: Task) -> int:
    counted = (member for member in task.members if member.op in COUNTED_OPS)
    return sum(
        int(_flops(each.op, [tensor.shape for tensor in each.inputs if tensor], each.outputs[0].shape, each.attrs))
        for each in counted
    )


def node_flops(node: Node) -> Size | None:
    """Return None for a counted op whose shapes are unknown."""
    if node.op.name not in COUNTED_OPS:
        return 0
    values = [value for value in (*node.inputs, node.outputs[0]) if value is not None]
    shapes = [value.shape for value in values if value.shape is not None]
    return _flops(node.op.name, shapes[:-1], shapes[-1], node.attrs) if len(shapes) == len(values) else None


def _flops(op: str, inputs: Sequence[Shape], result: Shape, attrs: Mapping[str, Any]) -> Size:
    """A multiplication and an addition are two operations."""
    if op == "matmul":
        return 2 * product(result) * inputs[0][-2 if attrs["transpose_a"] else -1]
    if op == "attention":
        return 2 * product(result[:-1]) * inputs[1][-2] * (inputs[0][-1] + result[-1])
    if op == "einsum":
        return 2 * product(_einsum_sizes(attrs["equation"], inputs)) if len(inputs) == 2 else 0
    # Each weight is used once at each place of one tensor.
    weights, swept = {"conv": (inputs[1], result), "deconv": (inputs[1], inputs[0])}.get(op, (result, inputs[1]))
    places = swept[:-1] if attrs["layout"] == "channels_last" else (swept[0], *swept[2:])
    return 2 * product(weights) * product(places)


def _einsum_sizes(equation: str, inputs: Sequence[Shape]) -> list[Size]:
    sizes: dict[str | int, Size] = {}
    for term, shape in zip(equation.replace(" ", "").partition("->")[0].split(","), inputs, strict=True):
        before, _, after = term.partition("...")
        axes: list[str | int] = [*before, *range(len(before) + len(after) - len(shape), 0), *after]
        sizes |= {axis: size for axis, size in zip(axes, shape, strict=True) if size != 1}
    return list(sizes.values())
