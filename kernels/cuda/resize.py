"""Resampling of pictures, one axis at a time, and its adjoint."""

import math

import numpy as np

from opgraph.dtypes import FLOATS, Array, accumulator
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.gather import pick_step
from opgraph.kernels.cuda.launches import Arguments, constant_tensor, instance, kernel_step
from opgraph.kernels.resampling import resize_taps
from opgraph.kernels.tasks import NativeKernel, Step, Task, Tensor, Unsupported


def _passes(task: Task, picks: bool) -> list[tuple[Tensor, Tensor, int]]:
    """Return the source, the target and the axis of both passes."""
    x, y = task.input(0), task.outputs[0]
    axis = 1 if task.attrs["layout"] == "channels_last" else 2
    halfway = Tensor(x.dtype if picks else accumulator(x.dtype), y.shape[: axis + 1] + x.shape[axis + 1 :])
    return [(x, halfway, axis), (halfway, y, axis + 1)]


def _sum_step(x: Tensor, y: Tensor, axis: int, targets: Array, sources: Array, weights: Array) -> Step:
    """Return the step that adds x[source] * weight to y[target] along an axis, for each of the terms."""
    order = np.argsort(targets, axis=None, kind="stable")
    starts = np.searchsorted(targets.ravel()[order], np.arange(y.shape[axis] + 1))
    terms = starts, sources.ravel()[order].astype(np.int64), weights.ravel()[order].astype(accumulator(x.dtype))
    sizes = y.size, x.shape[axis], y.shape[axis], math.prod(x.shape[axis + 1 :])
    arguments: Arguments = (*sizes, *map(constant_tensor, terms), x, y)
    return kernel_step("resize.cu", instance("resample", x.dtype, y.dtype), arguments, writes=[y], threads=y.size)


@NativeKernel
def resize(task: Task, device: CudaDevice) -> list[Step]:
    method, sampling = task.attrs["method"], task.attrs["sampling"]
    if method != "nearest" and task.input(0).dtype not in FLOATS:
        raise Unsupported("only the host interpolates integers")
    steps = []
    for x, y, axis in _passes(task, picks=method == "nearest"):
        taps = resize_taps(method, sampling, x.shape[axis], y.shape[axis])
        if method == "nearest":
            steps.append(pick_step(x, constant_tensor(taps.indexes[:, 0]), y, axis))
        else:
            steps.append(_sum_step(x, y, axis, np.indices(taps.indexes.shape)[0], taps.indexes, taps.weights))
    return steps


@NativeKernel
def resize_grad(task: Task, device: CudaDevice) -> list[Step]:
    steps = []
    for dy, dx, axis in _passes(task, picks=False):
        taps = resize_taps(task.attrs["method"], task.attrs["sampling"], dx.shape[axis], dy.shape[axis])
        steps.append(_sum_step(dy, dx, axis, taps.indexes, np.indices(taps.indexes.shape)[0], taps.weights))
    return steps
