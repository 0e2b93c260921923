"""Reductions, softmax, running totals and the positions of extremes."""

import math
from collections.abc import Collection
from itertools import groupby

import numpy as np

from opgraph.dtypes import BOOL, FLOATS, INT64, INTEGERS, Array, DType, accumulator
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.launches import Arguments, constant_tensor, instance, kernel_step
from opgraph.kernels.cuda.maps import Shape
from opgraph.kernels.cuda.teams import count_chunks, form_team
from opgraph.kernels.tasks import NativeKernel, Step, Task, Tensor, Unsupported

_MOST_COMPARISONS = 1 << 24  # for one line of top_k
_MERGES = {
    "reduce_sum": "sum",
    "reduce_mean": "sum",
    "reduce_prod": "product",
    "reduce_max": "largest",
    "reduce_min": "smallest",
    "cumsum": "sum",
    "cumprod": "product",
    "reduce_any": "largest",
    "reduce_all": "smallest",
}


@NativeKernel
def reduce(task: Task, device: CudaDevice) -> list[Step]:
    x, y, axis = task.input(0), task.outputs[0], task.attrs["axis"]
    rank = len(x.shape)
    axes = range(rank) if axis is None else [position % rank for position in axis]
    if task.op != "reduce_mean":
        return reduce_steps(_MERGES[task.op], x, axes, y, accumulator(x.dtype))
    count = x.size // y.size
    if x.dtype in INTEGERS:
        total = INT64 if x.dtype.kind == "i" else np.dtype("uint64")
        return reduce_steps("sum", x, axes, y, total, divisor=max(count, 1))
    return reduce_steps("sum", x, axes, y, accumulator(x.dtype), divisor=count)


def reduce_steps(merge: str, x: Tensor, axes: Collection[int], y: Tensor, total: DType, divisor: int = 1) -> list[Step]:
    """Return the steps that reduce one run of neighbouring axes after another, keeping totals in between."""
    neutral = constant_tensor(_neutral(merge, x.dtype).astype(total))
    passes = _passes(x.shape, axes) if x.size else [(y.size, 0, 1)]
    steps = []
    while passes:
        outer, length, inner = passes.pop(0)
        lines, team = outer * inner, form_team(length, inner)
        chunks = count_chunks(length, lines, team.members)
        if chunks > 1:
            passes.insert(0, (1, chunks, lines))
        target = Tensor(total, (chunks, lines)) if passes else y
        arguments = (x, neutral, target, (lines, length, inner), team, 1 if passes else divisor)
        name = instance("reduce", merge, x.dtype, total, target.dtype)
        steps.append(
            kernel_step("reduction.cu", name, arguments, writes=[target], threads=lines * team.members, chunks=chunks)
        )
        x = target
    return steps


def _passes(shape: Shape, axes: Collection[int]) -> list[tuple[int, int, int]]:
    """Return the (outer, length, inner) view of each run of reduced axes, the last run first."""
    real_axes = (axis for axis, size in enumerate(shape) if size != 1)
    runs = [(gone, math.prod(shape[axis] for axis in run)) for gone, run in groupby(real_axes, axes.__contains__)]
    passes, outer, inner = [], math.prod(shape), 1
    for gone, size in reversed(runs):
        outer //= size
        if gone:
            passes.append((outer, size, inner))
        else:
            inner *= size
    return passes or [(inner, 1, 1)]


def _neutral(merge: str, dtype: DType) -> Array:
    if merge in ("sum", "product"):
        return np.array(merge == "product")
    if dtype in FLOATS:
        return np.array(-np.inf if merge == "largest" else np.inf)
    lowest, highest = (False, True) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.array(lowest if merge == "largest" else highest, dtype)


def _lines(task: Task) -> tuple[int, int, int]:
    x = task.input(0)
    axis = task.attrs["axis"] % len(x.shape)
    return x.size // x.shape[axis], x.shape[axis], math.prod(x.shape[axis + 1 :])


def _along_axis(task: Task, name: str) -> list[Step]:
    x, y = task.input(0), task.outputs[0]
    lines, length, inner = _lines(task)
    team = form_team(length, inner)
    arguments = (x, y, (lines, length, inner), team)
    return [kernel_step("reduction.cu", name, arguments, writes=[y], threads=lines * team.members)]


@NativeKernel
def softmax(task: Task, device: CudaDevice) -> list[Step]:
    return _along_axis(task, instance("softmax", task.op == "log_softmax", task.input(0).dtype))


@NativeKernel
def find_extreme(task: Task, device: CudaDevice) -> list[Step]:
    return _along_axis(task, instance("find_extreme", task.op == "argmax", task.input(0).dtype, task.outputs[0].dtype))


@NativeKernel
def top_k(task: Task, device: CudaDevice) -> list[Step]:
    x, k = task.input(0), task.attrs["k"]
    length = x.shape[-1]
    if k * length > _MOST_COMPARISONS:
        raise Unsupported("the GPU's kernel would pass over each line k times")
    lines, team = x.size // length, form_team(length, 1)
    arguments: Arguments = (x, *task.outputs, (lines, length, 1), team, k)
    name = instance("top_k", x.dtype)
    return [kernel_step("reduction.cu", name, arguments, writes=task.outputs, threads=lines * team.members)]


@NativeKernel
def accumulate(task: Task, device: CudaDevice) -> list[Step]:
    x, y, lines = task.input(0), task.outputs[0], _lines(task)
    arguments = (x, y, lines, int(task.attrs["exclusive"]), int(task.attrs["reverse"]))
    name = instance("accumulate", _MERGES[task.op], x.dtype)
    return [kernel_step("reduction.cu", name, arguments, writes=[y], threads=lines[0])]
