"""Batch norm in training. oneDNN sums in float32, which loses the deviation beside a large mean, so these are ours."""

from opgraph.kernels.cpu import loops
from opgraph.kernels.cpu.device import CpuDevice
from opgraph.kernels.cpu.floats import float32_kernel
from opgraph.kernels.cpu.geometry import around, channel_axis
from opgraph.kernels.cpu.steps import native_step
from opgraph.kernels.tasks import Step, Task


@float32_kernel
def normalize_batch(task: Task, device: CpuDevice) -> list[Step]:
    reads = [task.input(position) for position in range(3)]
    kernel = loops.normalize_batch(around(reads[0].shape, channel_axis(task)), task.attrs["epsilon"], device.threads)
    return [native_step("batch norm", kernel, reads, task.outputs, {task.outputs[0]: reads[0]})]


@float32_kernel
def normalize_batch_grad(task: Task, device: CpuDevice) -> list[Step]:
    reads = [task.input(position) for position in range(5)]
    kernel = loops.normalize_batch_grad(around(reads[0].shape, channel_axis(task)), device.threads)
    return [native_step("batch norm gradient", kernel, reads, task.outputs, {task.outputs[0]: reads[1]})]
