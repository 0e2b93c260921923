"""Recognises the work after a convolution or a matrix product that a library can do in the same kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from opgraph.kernels.cuda.maps import Shape
from opgraph.kernels.tasks import Task, Tensor

_ACTIVATIONS = {"conv": ("relu",), "matmul": ("relu", "gelu")}


@dataclass(frozen=True)
class Epilogue:
    """activation(product + bias + residual), each part optional."""

    bias: Tensor | None = None
    residual: Tensor | None = None
    activation: Task | None = None


def channel_shape(head: Task) -> Shape:
    """Return the shape in which a bias broadcasts against a product's result."""
    shape = head.outputs[0].shape
    axis = 1 if head.attrs.get("layout") == "channels_first" else len(shape) - 1
    return tuple(size if position == axis else 1 for position, size in enumerate(shape))


def own_bias(head: Task) -> Tensor | None:
    return head.inputs[2] if len(head.inputs) > 2 else None


def is_depthwise(task: Task) -> bool:
    """cuDNN's engines that are made for such a convolution add nothing to it, not even a bias."""
    if task.op != "conv" or task.attrs["groups"] == 1:
        return False
    return task.input(1).shape[-1 if task.attrs["filter_layout"] == "channels_last" else 1] == 1


def read_epilogue(head: Task, followers: Sequence[Task]) -> Epilogue | None:
    """Return what a product and the chain of tasks after it amount to, or None if that is no epilogue."""
    if is_depthwise(head):
        return None
    epilogue, value = Epilogue(bias=own_bias(head)), head.outputs[0]
    for task in followers:
        others = [tensor for tensor in task.operands if tensor is not value]
        if epilogue.activation or task.outputs[0].shape != value.shape:
            return None
        if task.op in _ACTIVATIONS.get(head.op, ()):
            epilogue = replace(epilogue, activation=task)
        elif task.op != "add" or not others:
            return None
        elif epilogue.bias is None and _with_rank(others[0].shape, len(value.shape)) == channel_shape(head):
            epilogue = replace(epilogue, bias=others[0])
        elif epilogue.residual is None and others[0].size == value.size:
            epilogue = replace(epilogue, residual=others[0])
        else:
            return None
        value = task.outputs[0]
    return epilogue


def _with_rank(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape
