"""Runs a depthwise convolution together with the layers around it, a few rows at a time.

The wide pictures inside a separable or inverted-residual block then never leave a core's cache.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from opgraph.kernels.cpu.simd import channelwise, direct
from opgraph.kernels.cpu.simd.instruction_sets import instruction_set
from opgraph.kernels.cpu.simd.layers import Layer, describe, try_describe
from opgraph.kernels.cpu.simd.stages import LEAST_SHARED_CYCLES, Part, bind, ceil_div, even_block, even_ranges
from opgraph.kernels.cpu.steps import native_step
from opgraph.kernels.tasks import Step, Task

if TYPE_CHECKING:
    from opgraph.kernels.cpu.device import CpuDevice

_BAND_PIXELS = 48  # enough for the products to reuse their weights
_MOST_REPEATED = 0.1  # the share of the expanded rows that may be computed by two threads
_MOST_IDLE = 0.05  # the share of the threads' time that uneven parts may waste
_MOST_WEIGHT_BYTES = 400 << 10  # of one layer, as each band reads them all


def can_expand(task: Task, depthwise: Layer, threads: int) -> bool:
    """Return whether the task that feeds a depthwise layer is better run in its bands."""
    layer, axis = _neighbour(task, depthwise, threads), depthwise.vertical
    borders = threads - 1 if depthwise.images % threads else 0
    repeated = borders * ((axis.taps - 1) * axis.dilation + 1 - axis.stride)
    # A wider window is left to Winograd, unless it is over a picture's few colours.
    is_direct = layer is not None and (layer.is_pointwise or layer.channels <= 4)
    return is_direct and repeated <= _MOST_REPEATED * depthwise.images * axis.size


def can_project(task: Task, depthwise: Layer, threads: int) -> bool:
    """Return whether the task that reads a depthwise layer is better run in its bands."""
    layer = _neighbour(task, depthwise, threads)
    return layer is not None and layer.is_pointwise and not task.before


def _neighbour(task: Task, depthwise: Layer, threads: int) -> Layer | None:
    layer = try_describe(task) if task.op == "conv" and not is_several_layers(task) else None
    rows = depthwise.images * depthwise.vertical.outputs
    if layer is None or layer.is_channelwise or ceil_div(rows, threads) * threads > rows * (1 + _MOST_IDLE):
        return None
    return layer if task.input(1).nbytes <= _MOST_WEIGHT_BYTES else None


def is_several_layers(task: Task) -> bool:
    return any(member.op == "conv" for member in (*task.before, *task.after))


def step(task: Task, device: CpuDevice) -> Step:
    """Return the step for a depthwise task with a convolution in its `before`, its `after`, or both."""
    end = next((i for i, member in enumerate(task.after) if member.op == "conv"), len(task.after))
    middle = replace(task, before=(), after=task.after[:end])
    depthwise = describe(middle)
    first, last = (
        [direct.plan(describe(_regroup(members)), 1, device.bfloat16)] if members else []
        for members in (task.before, task.after[end:])
    )
    stages = [*first, channelwise.plan(middle, depthwise, 1), *last]
    threads = device.threads if sum(stage.cycles for stage in stages) >= LEAST_SHARED_CYCLES else 1
    parts = [Part(*rows, 0, 1) for rows in even_ranges(depthwise.images * depthwise.vertical.outputs, threads)]
    rows = min(parts[-1].end - parts[-1].begin, depthwise.vertical.outputs)
    band_rows = even_block(rows, ceil_div(_BAND_PIXELS, depthwise.horizontal.outputs))
    bound, reads = bind(stages)
    expand, project = bound[0] if first else None, bound[-1] if last else None
    kernel = instruction_set().bands(expand, bound[len(first)], project, band_rows, parts)
    name = "simd " + ", ".join(stage.name.removeprefix("simd ") for stage in stages) + " in bands"
    return native_step(name, kernel, reads, [stages[-1].layer.y])


def _regroup(members: Sequence[Task]) -> Task:
    head = next(i for i, member in enumerate(members) if member.op == "conv")
    return replace(members[head], before=tuple(members[:head]), after=tuple(members[head + 1 :]))
