"""The kernel of `integer_matmul` and `integer_conv`. It can end with a cast, a scale and a float layer's epilogue."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from opgraph.dtypes import FLOAT32
from opgraph.kernels.cpu.simd import integer, layers
from opgraph.kernels.cpu.simd.algorithms import step_of
from opgraph.kernels.tasks import NativeKernel, Step, Task, Tensor, Unsupported
from opgraph.shape_inference.truth import NotKnownYet

if TYPE_CHECKING:
    from opgraph.kernels.cpu.device import CpuDevice

_IN_FLOATS = {"integer_matmul": "matmul", "integer_conv": "conv"}


@NativeKernel
def layer(task: Task, device: CpuDevice) -> list[Step]:
    zero_points = w_zero.constant if (w_zero := task.inputs[3]) else None
    return [step_of(integer.plan_levels(_describe(task), device.threads, zero_points))]


def is_layer(task: Task) -> bool:
    """Return whether one step does a task with its `after`."""
    with suppress(Unsupported, NotKnownYet):
        return task.op in _IN_FLOATS and _describe(task) is not None
    return False


def _describe(task: Task) -> layers.Layer:
    x, w, (x_zero, w_zero) = task.input(0), task.input(1), task.inputs[2:]
    if task.attrs.get("groups", 1) > 1:
        raise Unsupported("the convolution has groups")
    if w_zero and not w_zero.constant:
        raise Unsupported("the zero points of the weights are not constant")
    y, after, scale = task.outputs[0], list(task.after), None
    if after:
        cast = after.pop(0)
        if cast.op != "cast" or (y := cast.outputs[0]).dtype != FLOAT32:
            raise Unsupported(f"the sums cannot end with this {cast.op}")
        if after and (scale := _scale(after[0], y)):
            y = after.pop(0).outputs[0]
    in_floats = replace(
        task,
        op=_IN_FLOATS[task.op],
        inputs=(Tensor(FLOAT32, x.shape), Tensor(FLOAT32, w.shape, w.constant), None),
        outputs=(y if task.after else Tensor(FLOAT32, y.shape),),
        attrs={"transpose_a": False, "transpose_b": False, **task.attrs},
        after=tuple(after),
    )
    return replace(layers.describe(in_floats), x=x, y=task.results[0], centre=x_zero, scale=scale)


def _scale(task: Task, sums: Tensor) -> Tensor | None:
    """Return the factor, if the task multiplies the sums by one number, or by one for each filter."""
    if task.op != "multiply":
        return None
    factor = task.input(1 if task.input(0) is sums else 0)
    is_alike = factor.size == 1 or (factor.size == sums.shape[-1] and factor.shape[-1:] == sums.shape[-1:])
    return factor if is_alike and factor is not sums else None
