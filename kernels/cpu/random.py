"""Random numbers."""

from opgraph.dtypes import FLOAT32, FLOAT64
from opgraph.kernels.cpu import loops
from opgraph.kernels.cpu.device import CpuDevice
from opgraph.kernels.cpu.steps import native_step
from opgraph.kernels.tasks import NativeKernel, Step, Task, Unsupported


@NativeKernel
def random_uniform(task: Task, device: CpuDevice) -> list[Step]:
    (y,) = task.outputs
    if y.dtype not in (FLOAT32, FLOAT64):
        raise Unsupported(f"the native kernel has no {y.dtype}")
    if y.size == 0:
        return []
    kernel = loops.random_uniform(y.dtype == FLOAT64, y.size, device.threads)
    return [native_step("random", kernel, [task.input(0), task.input(1)], [y])]
