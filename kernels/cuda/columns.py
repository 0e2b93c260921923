"""im2col and col2im."""

from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.launches import instance, kernel_step
from opgraph.kernels.cuda.windows import Windows
from opgraph.kernels.tasks import NativeKernel, Step, Task, Tensor


def _move(task: Task, image: Tensor, columns: Tensor) -> list[Step]:
    source, target, rank = task.input(0), task.outputs[0], len(image.shape)
    windows = Windows.of(image.shape[2:], columns.shape[rank:], columns.shape[2:rank], task.attrs)
    name = instance(task.op, image.dtype, windows.axes)
    arguments = (target.size, windows.argument, source, target)
    return [kernel_step("columns.cu", name, arguments, writes=[target], threads=target.size)]


@NativeKernel
def im2col(task: Task, device: CudaDevice) -> list[Step]:
    return _move(task, image=task.input(0), columns=task.outputs[0])


@NativeKernel
def col2im(task: Task, device: CudaDevice) -> list[Step]:
    return _move(task, image=task.outputs[0], columns=task.input(0))
