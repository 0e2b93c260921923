"""Picking by indexes, and its adjoint."""

import math

from opgraph.dtypes import accumulator
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.launches import BUSY_THREADS, FAULT_FLAG, Bound, instance, kernel_step, power_of_two
from opgraph.kernels.cuda.maps import Shape, convert_step
from opgraph.kernels.tasks import NativeKernel, Step, Task, Tensor


def _picking(shape: Shape, indexes: Tensor, axis: int, batch_dims: int) -> tuple[int, int, int, int]:
    axis %= len(shape)
    outer, inner = math.prod(shape[batch_dims:axis]), math.prod(shape[axis + 1 :])
    return outer, shape[axis], inner, math.prod(indexes.shape[batch_dims:])


def _fault(indexes: Tensor, length: int) -> str:
    """Return what may go wrong. A run that has nothing to check need not wait for the GPU."""
    if (constant := indexes.root.constant) is not None:
        values = constant.array()
        if ((values >= 0) & (values < length)).all():
            return ""
    return f"an index is outside an axis of size {length}"


def pick_step(x: Tensor, indexes: Tensor, y: Tensor, axis: int, batch_dims: int = 0) -> Step:
    fault = _fault(indexes, x.shape[axis])
    arguments = (y.size, _picking(x.shape, indexes, axis, batch_dims), x, indexes, y, FAULT_FLAG if fault else None)
    name = instance("gather", x.dtype, indexes.dtype)
    bound = Bound(indexes, x.shape[axis])
    return kernel_step("gather.cu", name, arguments, writes=[y], threads=y.size, fault=fault, bound=bound)


@NativeKernel
def gather(task: Task, device: CudaDevice) -> list[Step]:
    return [pick_step(task.input(0), task.input(1), task.outputs[0], task.attrs["axis"], task.attrs["batch_dims"])]


@NativeKernel
def gather_grad(task: Task, device: CudaDevice) -> list[Step]:
    dy, indexes, dx = task.input(0), task.input(1), task.outputs[0]
    length = dx.shape[task.attrs["axis"]]
    lines = dx.size // length
    shards = power_of_two(min(length, BUSY_THREADS // lines))
    sums = dx if dx.dtype == accumulator(dx.dtype) else Tensor(accumulator(dx.dtype), dx.shape)
    picking = _picking(dx.shape, indexes, task.attrs["axis"], task.attrs["batch_dims"])
    fault = _fault(indexes, length)
    step = kernel_step(
        "gather.cu",
        instance("gather_grad", dy.dtype, indexes.dtype),
        (lines * shards, picking, shards, dy, indexes, sums, FAULT_FLAG if fault else None),
        writes=[sums],
        threads=lines * shards,
        fault=fault,
        bound=Bound(indexes, length),
    )
    return [step] if sums is dx else [step, convert_step(sums, dx)]
