"""Ops that only move elements. Most are a strided copy."""

import math
from collections.abc import Sequence

import numpy as np

from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.gather import pick_step
from opgraph.kernels.cuda.launches import constant_tensor
from opgraph.kernels.cuda.maps import (
    Map,
    Shape,
    Strided,
    broadcast,
    convert_step,
    copy_step,
    dense_strides,
    transpose_step,
)
from opgraph.kernels.tasks import NativeKernel, Step, Task, Tensor
from opgraph.kernels.transposes import order_of


def _region(tensor: Tensor, start: Sequence[int], step: Sequence[int] | None = None) -> Strided:
    strides = dense_strides(tensor.shape)
    offset = sum(first * stride for first, stride in zip(start, strides, strict=True))
    if step is not None:
        strides = tuple(jump * stride for jump, stride in zip(step, strides, strict=True))
    return Strided(tensor, strides, offset)


def _read_into(target: Tensor, source: Strided, label: str) -> Step:
    return copy_step(target.shape, source, broadcast(target, target.shape), label)


def _write_from(source: Tensor, target: Strided, label: str) -> list[Step]:
    return [copy_step(source.shape, broadcast(source, source.shape), target, label)] if source.size else []


def fill_step(target: Tensor, value: Tensor | None = None) -> Step:
    """Return the step that sets every element to a scalar, or to zero."""
    program = Map(target.shape)
    program.store(broadcast(target, target.shape), program.load(broadcast(value, target.shape)) if value else "0")
    return program.step("fill")


@NativeKernel
def copy(task: Task, device: CudaDevice) -> list[Step]:
    return [convert_step(task.input(0), task.outputs[0])]


@NativeKernel
def bitcast(task: Task, device: CudaDevice) -> list[Step]:
    x, y = task.input(0), task.outputs[0]
    return [convert_step(*(Tensor(np.dtype("uint8"), (x.nbytes,), base=tensor) for tensor in (x, y)))]


@NativeKernel
def transpose(task: Task, device: CudaDevice) -> list[Step]:
    return [transpose_step(task.input(0), order_of(task), task.outputs[0])]


@NativeKernel
def broadcast_to(task: Task, device: CudaDevice) -> list[Step]:
    y = task.outputs[0]
    return [_read_into(y, broadcast(task.input(0), y.shape), "broadcast")]


@NativeKernel
def slice(task: Task, device: CudaDevice) -> list[Step]:
    return [_read_into(task.outputs[0], _region(task.input(0), task.attrs["start"], task.attrs["step"]), "slice")]


@NativeKernel
def unslice(task: Task, device: CudaDevice) -> list[Step]:
    y = task.outputs[0]
    return [fill_step(y), *_write_from(task.input(0), _region(y, task.attrs["start"], task.attrs["step"]), "unslice")]


@NativeKernel
def concat(task: Task, device: CudaDevice) -> list[Step]:
    y, axis = task.outputs[0], task.attrs["axis"]
    start = [0] * len(y.shape)
    steps = []
    for part in map(task.input, range(len(task.inputs))):
        steps += _write_from(part, _region(y, start), "concat")
        start[axis] += part.shape[axis]
    return steps


@NativeKernel
def pad(task: Task, device: CudaDevice) -> list[Step]:
    x, y = task.input(0), task.outputs[0]
    widths, mode = task.attrs["widths"], task.attrs["mode"]
    if mode == "constant":
        return [fill_step(y, task.inputs[1]), *_write_from(x, _region(y, [before for before, _ in widths]), "pad")]
    padded_axes = [axis for axis, pair in enumerate(widths) if any(pair)]
    steps = []
    for axis in padded_axes:
        positions = constant_tensor(np.pad(np.arange(x.shape[axis]), widths[axis], mode))
        wider = y if axis == padded_axes[-1] else Tensor(y.dtype, y.shape[: axis + 1] + x.shape[axis + 1 :])
        steps.append(pick_step(x, positions, wider, axis))
        x = wider
    return steps or [convert_step(x, y)]


def _interleaving(picture: Tensor, block: Shape) -> tuple[Shape, Strided]:
    """Return the index space (*block, batch, *positions, rest) of a batch of parts, and a picture laid over it."""
    axes = len(block)
    batch, *spatial = dense_strides(picture.shape)[: axes + 1]
    positions = [size // parts for size, parts in zip(picture.shape[1:], block, strict=False)]
    jumps = [stride * parts for stride, parts in zip(spatial, block, strict=True)]
    space = (*block, picture.shape[0], *positions, math.prod(picture.shape[axes + 1 :]))
    return space, Strided(picture, (*spatial, batch, *jumps, 1))


def _with_margins(picture: Tensor, widths: Sequence[tuple[int, int]]) -> tuple[Tensor, Strided]:
    """Return a tensor with room around a picture's spatial axes, and the picture's region of it."""
    margins = [(0, 0), *widths] + [(0, 0)] * (len(picture.shape) - len(widths) - 1)
    whole = Tensor(picture.dtype, tuple(size + sum(pair) for size, pair in zip(picture.shape, margins, strict=True)))
    return whole, _region(whole, [before for before, _ in margins])


def zero_padded(picture: Tensor, widths: Sequence[tuple[int, int]]) -> tuple[Tensor, list[Step]]:
    """Return a copy with zeros around the axes after the first, and the steps that make it."""
    whole, region = _with_margins(picture, widths)
    return whole, [fill_step(whole, None), *_write_from(picture, region, "pad")]


@NativeKernel
def space_to_batch(task: Task, device: CudaDevice) -> list[Step]:
    x, y = task.input(0), task.outputs[0]
    padded, middle = _with_margins(x, task.attrs["widths"])
    space, parts = _interleaving(padded, task.attrs["block"])
    deal = copy_step(space, parts, Strided(y, dense_strides(space)), "space_to_batch")
    return [fill_step(padded), *_write_from(x, middle, "pad"), deal]


@NativeKernel
def batch_to_space(task: Task, device: CudaDevice) -> list[Step]:
    x, y = task.input(0), task.outputs[0]
    uncropped, middle = _with_margins(y, task.attrs["widths"])
    space, parts = _interleaving(uncropped, task.attrs["block"])
    return [copy_step(space, Strided(x, dense_strides(space)), parts, "batch_to_space"), _read_into(y, middle, "crop")]
