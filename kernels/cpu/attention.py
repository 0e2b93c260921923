"""Attention in blocks of queries, which does the transposes around it by strides."""

from opgraph.dtypes import FLOAT32
from opgraph.kernels.cpu.device import CpuDevice
from opgraph.kernels.cpu.floats import float32_kernel
from opgraph.kernels.cpu.pitches import strides_of
from opgraph.kernels.cpu.simd.instruction_sets import instruction_set
from opgraph.kernels.cpu.steps import native_step
from opgraph.kernels.reference.attention import scale_or_default
from opgraph.kernels.tasks import NativeKernel, Step, Task
from opgraph.kernels.transposes import order_of, stored_input
from opgraph.shape_inference.tracing import traceable

_scale_or_default = traceable(scale_or_default)


@NativeKernel
def attention(task: Task, device: CpuDevice) -> list[Step]:
    if all(x.dtype == FLOAT32 and x.size != 0 for x in task.operands):
        return _attend(task, device)
    return list(float32_kernel(_attend).prepare(task, device))


def _attend(task: Task, device: CpuDevice) -> list[Step]:
    reads, strides = [], []
    for position in range(3):
        stored, order = stored_input(task, position)
        reads.append(stored)
        strides += [strides_of(stored, 4)[axis] for axis in order[:3]]
    (y,), order = task.results, order_of(task.after[0]) if task.after else (0, 1, 2, 3)
    strides += [strides_of(y, 4)[order.index(axis)] for axis in range(3)]
    if mask := task.inputs[3]:
        reads.append(mask)
    strides += strides_of(mask, 4) if mask else [0] * 4
    (items, heads, queries, depth), (_, groups, keys, width) = task.input(0).shape, task.input(2).shape
    sizes = [items, heads, groups, queries, keys, depth, width]
    scale, causal = _scale_or_default(task.attrs["scale"], depth), task.attrs["causal"]
    kernel = traceable(instruction_set().attention)([*sizes, *strides], scale, causal, bool(mask), device.threads)
    return [native_step("simd attention", kernel, reads, [y])]
