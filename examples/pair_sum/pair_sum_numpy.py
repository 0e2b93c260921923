"""The reference kernel and the gradient of pair_sum."""

from typing import Any

import numpy.typing as npt

from opgraph import Value, ops


def pair_sum(x: npt.NDArray[Any]) -> npt.NDArray[Any]:
    return x[:, ::2] + x[:, 1::2]


def gradient(node: Any, dy: Value) -> Value:
    """Both columns of a pair get the gradient of their sum."""
    return ops.reshape(ops.stack([dy, dy], -1), ops.shape_of(node.inputs[0]))
