"""Max and average pooling over any number of axes, and their adjoints."""

import math

from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.launches import FAULT_FLAG, Argument, Bound, instance, kernel_step, pack_width
from opgraph.kernels.cuda.windows import Picture, Windows
from opgraph.kernels.tasks import NativeKernel, Step, Task


def _pool(task: Task, template: str, *arguments: Argument, backward: bool = False) -> list[Step]:
    source, target = task.input(0), task.outputs[0]
    image, pooled = (Picture.of(tensor, task.attrs["layout"]) for tensor in (source, target))
    if backward:
        image, pooled = pooled, image
    windows = Windows.of(image.sizes, pooled.sizes, task.attrs["size"], task.attrs)
    depth = image.channels if image.channels_last else 1
    width = pack_width(depth, source.dtype)
    name = instance(template, source.dtype, target.dtype, windows.axes, width)
    count = target.size // width
    arguments = (count, depth // width, windows.argument, source, *arguments)
    taps, fault, bound = math.prod(windows.taps), "", None
    if FAULT_FLAG in arguments:
        fault = f"an index is outside the window of {taps} elements"
        bound = Bound(task.input(1), taps, is_proof=not backward)  # Going backward skips windows of padding alone.
    elif len(task.outputs) > 1:
        bound = Bound(task.outputs[1], taps)
    return [kernel_step("pooling.cu", name, arguments, writes=task.outputs, threads=count, fault=fault, bound=bound)]


@NativeKernel
def max_pool(task: Task, device: CudaDevice) -> list[Step]:
    return _pool(task, "max_pool", task.outputs[0], None)


@NativeKernel
def max_pool_with_indexes(task: Task, device: CudaDevice) -> list[Step]:
    return _pool(task, "max_pool", *task.outputs)


@NativeKernel
def max_pool_gather(task: Task, device: CudaDevice) -> list[Step]:
    return _pool(task, "max_pool_gather", task.input(1), task.outputs[0], FAULT_FLAG)


@NativeKernel
def max_pool_grad(task: Task, device: CudaDevice) -> list[Step]:
    return _pool(task, "max_pool_grad", task.input(1), task.outputs[0], FAULT_FLAG, backward=True)


@NativeKernel
def avg_pool(task: Task, device: CudaDevice) -> list[Step]:
    return _pool(task, "avg_pool", task.outputs[0], int(task.attrs["count_pad"]))


@NativeKernel
def avg_pool_grad(task: Task, device: CudaDevice) -> list[Step]:
    return _pool(task, "avg_pool_grad", task.outputs[0], int(task.attrs["count_pad"]), backward=True)
