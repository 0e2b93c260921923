"""A run of nodes whose sizes the plan knows, which a device runs as one executable."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from opgraph.dtypes import INT64, name_of
from opgraph.graph.value import Node, Value
from opgraph.kernels.device import Device, Schedule
from opgraph.kernels.tasks import ArrayCall, Control, Step, Tensor
from opgraph.passes.plan_graph import is_sizes
from opgraph.runtime.binding import Binder
from opgraph.runtime.blocks import TaskList, tensor_for, with_invariants_hoisted
from opgraph.runtime.lowering import lower
from opgraph.runtime.memory import place
from opgraph.runtime.resources import Run, Runnable, Timing
from opgraph.runtime.storing import with_stores
from opgraph.shape_inference.plan_symbols import Numbers, compiled

_BYTES_PER_STEP = 2048  # about what a bound step keeps


class Segment:
    """Its tasks are fused once. With `numbers`, which are those of its first run, it can be bound to any others.

    stored: the inputs over which it writes as many of the last outputs, instead of returning them.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        numbers: Numbers,
        device: Device,
        stored: Sequence[Value] = (),
    ) -> None:
        self._device, task_list = device, TaskList(device)
        tensors = {value: tensor_for(value, external=True) for value in inputs}
        self._tasks, results = task_list.block(nodes, tensors, outputs, list(filter(is_sizes, inputs)))
        self._counts_turns = task_list.turns_left is not None
        self._ends = [*map(tensors.__getitem__, inputs), *filter(None, [task_list.turns_left]), *results]
        self._binder = Binder(self._tasks, self._ends, numbers, device) if numbers else None
        self._result_count = len(results)
        places = {value: at for at, value in enumerate(inputs)}
        self._stored, returned = [places[value] for value in stored], outputs[: len(outputs) - len(stored)]
        self._reshaped = [at for at, value in enumerate(returned) if value.shape != results[at].shape]
        self._new_shapes = compiled([outputs[at].shape for at in self._reshaped], numbers)

    def bind(self, numbers: Numbers) -> BoundSegment:
        reshaped = list(zip(self._reshaped, self._new_shapes(numbers), strict=True))
        schedule = self._schedule(numbers, replay=True)
        in_full = partial(self._schedule, numbers, replay=False) if self._binder else lambda: schedule
        return BoundSegment(schedule, in_full, reshaped, self._counts_turns, self._device)

    def _schedule(self, numbers: Numbers, replay: bool) -> Schedule:
        if self._binder is None:
            steps, ends = [step for task in self._tasks for step in lower(task, self._device)], self._ends
        else:
            steps, ends = self._binder.bind(numbers, replay=replay)
        first_result = len(ends) - self._result_count
        inputs, results = ends[:first_result], ends[first_result:]
        assert all(result.base is None for result in results), "a kernel made a result a view"
        steps, first_store = with_invariants_hoisted(steps), None
        if count := len(self._stored):
            stores = {new: inputs[at] for new, at in zip(results[-count:], self._stored, strict=True)}
            (steps, first_store), results = with_stores(steps, stores, self._device), results[:-count]
        return Schedule(steps, inputs, results, *place(steps, self._device.alignment, {*inputs, *results}), first_store)


class BoundSegment(Runnable):
    results_are_new = True

    def __init__(
        self,
        schedule: Schedule,
        in_full: Callable[[], Schedule],
        reshaped: Sequence[tuple[int, tuple[int, ...]]],
        counts_turns: bool,
        device: Device,
    ) -> None:
        self._in_full, self._reshaped, self._counts_turns = in_full, reshaped, counts_turns
        self._executable = device.link(schedule)
        self.nbytes = _BYTES_PER_STEP * len(schedule.steps)

    @cached_property
    def schedule(self) -> Schedule:
        """The steps, each with its own task and the sizes of this run."""
        return self._in_full()

    def run(self, values: Sequence[Any], run: Run) -> Sequence[Any]:
        if run.timings is not None:
            run.timings += self._timed(
                [*values, np.array(run.loop_steps_left, INT64)] if self._counts_turns else values
            )
        if self._counts_turns:
            turns_left = np.array(min(run.loop_steps_left, np.iinfo(INT64).max), INT64)
            results = self._executable.run([*values, turns_left])
            run.loop_steps_left = int(turns_left)
        else:
            results = self._executable.run(values)
        for at, shape in self._reshaped:
            results[at] = results[at].reshape(shape)
        return results

    def _timed(self, values: Sequence[Any]) -> list[Timing]:
        steps = ((self.schedule.steps[number], seconds) for number, seconds in self._executable.time_steps(values))
        return [
            Timing(step.task.name if step.task else "", step.kernel, seconds, step.task)
            for step, seconds in steps
            if not isinstance(step.launch, Control)
        ]

    def describe(self) -> list[str]:
        steps = self.schedule.steps
        lines, depth = [f"segment: {len(steps)} steps, arena of {self.schedule.arena_bytes:,} bytes"], 1
        for step in steps:
            depth -= step.launch in (Control.ELSE, Control.END_IF, Control.END_WHILE)
            if step.launch not in (Control.END_IF, Control.END_WHILE):
                lines.append("  " * depth + _describe(step))
            depth += step.launch in (Control.IF, Control.ELSE, Control.WHILE)
        return lines


def _describe(step: Step) -> str:
    assert step.task is not None
    if isinstance(step.launch, Control):
        return "otherwise:" if step.launch is Control.ELSE else f'{step.task.op} "{step.task.name}":'
    work = " + ".join(member.op for member in step.task.members)
    fallback = step.launch.fallback if isinstance(step.launch, ArrayCall) else ""
    results = ", ".join(map(_shown, step.writes))
    return f'{work} "{step.task.name}" -> {results}  [{step.kernel}{f": {fallback}" if fallback else ""}]'


def _shown(tensor: Tensor) -> str:
    return f"{name_of(tensor.dtype)}{list(tensor.shape)}"
