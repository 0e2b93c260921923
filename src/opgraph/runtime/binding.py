"""Gives a segment's tasks their steps for the sizes of one run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from opgraph.kernels.device import Device
from opgraph.kernels.tasks import ArrayCall, Step, Task, Tensor
from opgraph.runtime.lowering import lower
from opgraph.shape_inference.plan_symbols import Numbers, compiled, evaluated, has_plan_symbols, traced_sizes
from opgraph.shape_inference.sizes import mapped
from opgraph.shape_inference.tracing import Trace, Untraceable, traceable

_MOST_VARIANTS = 24  # of one task

# Given the plan's numbers and the segment's tensors, it returns a task's steps, or None if its guards fail, or
# `NotImplemented` where the kernel must be asked each time.
_Variant: TypeAlias = Callable[[Numbers, list[Tensor]], Any]


class Binder:
    """Lowers tasks on symbolic sizes. A kernel's choices are traced, and replayed for all sizes that share them."""

    def __init__(self, tasks: Sequence[Task], ends: Sequence[Tensor], numbers: Numbers, device: Device) -> None:
        """`ends` are the segment's inputs and results."""
        self._tasks, self._device = tasks, device
        self._places: dict[Tensor, int] = {}
        for tensor in (*ends, *(tensor for task in tasks for tensor in (*task.operands, *task.results))):
            self._place_of(tensor)
        self._ends = [self._places[tensor] for tensor in ends]
        shapes = {shape: at for at, shape in enumerate(dict.fromkeys(tensor.shape for tensor in self._places))}
        self._shapes = compiled(list(shapes), numbers)
        self._recipes = [(x, shapes[x.shape], -1 if x.base is None else self._places[x.base]) for x in self._places]
        self._variants: list[list[_Variant]] = [[] for _ in tasks]

    def bind(self, numbers: Numbers, *, replay: bool = True) -> tuple[list[Step], list[Tensor]]:
        """Return the steps and the ends. A replayed step's `task` keeps its symbolic sizes."""
        shapes = self._shapes(numbers)
        tensors: list[Tensor] = []
        for x, shape, base in self._recipes:
            if x.constant is None:
                x = Tensor(
                    x.dtype, shapes[shape], None, None if base < 0 else tensors[base], x.offset, x.external, x.pitch
                )
            tensors.append(x)
        steps: list[Step] = []
        may_trace = replay and self._device.is_traceable
        for task, variants in zip(self._tasks, self._variants, strict=True):
            found = None
            for variant in variants if may_trace else ():
                if (found := variant(numbers, tensors)) is not None:
                    break
            if found is None and may_trace and len(variants) < _MOST_VARIANTS:
                variants.append(self._traced(task, numbers, tensors))  # The common ones come up first.
                found = variants[-1](numbers, tensors)
            if found is None or found is NotImplemented:
                known = {x: tensors[self._places[x]] for x in (*task.operands, *task.results)}
                found = lower(_instance(task, partial(evaluated, numbers=numbers), known), self._device)
            steps += found
        return steps, [tensors[at] for at in self._ends]

    def _place_of(self, tensor: Tensor) -> int:
        if tensor not in self._places:
            if tensor.base is not None:
                self._place_of(tensor.base)
            self._places[tensor] = len(self._places)
        return self._places[tensor]

    def _traced(self, task: Task, numbers: Numbers, tensors: Sequence[Tensor]) -> _Variant:
        """Lower a task on stand-ins, which know only of the views that the segment has for all sizes."""
        stand_ins: dict[Tensor, Tensor] = {}
        with Trace(["numbers", "tensors"]) as trace:
            traced = _instance(task, partial(mapped, change=traced_sizes(trace, numbers)), stand_ins)
            shared = {stand_in: self._places[x] for x, stand_in in stand_ins.items() if x in self._places}
            for stand_in, at in shared.items():
                if stand_in.constant is None:
                    trace.alias(stand_in, f"tensors[{at}]", tensors[at])
            owners = [stand_in for stand_in in shared if stand_in.base is None]
            try:
                steps = lower(traced, self._device)
                if any(isinstance(step.launch, ArrayCall) for step in steps):
                    raise Untraceable  # Its function holds the task.
                for step in steps:
                    step.task = task
                trace.spell(steps)
            except (Untraceable, TypeError):  # pybind11 raises the second for a number that refuses to be an int
                return trace.function(NotImplemented)
            for tensor in owners:
                if tensor.base is not None:
                    _make_view(tensor, tensor.base, tensor.offset)
            return trace.function(steps)


@traceable
def _make_view(tensor: Tensor, base: Tensor, offset: int) -> None:
    tensor.base, tensor.offset = base, offset


def _instance(task: Task, evaluate: Callable[[Any], Any], known: dict[Tensor, Tensor]) -> Task:
    """Return a task with its sizes evaluated. `known` holds what stands for some tensors, and gets the others."""

    def tensor(x: Tensor) -> Tensor:
        if x not in known:
            known[x] = x if x.constant else replace(x, shape=evaluate(x.shape), base=x.base and tensor(x.base))
        return known[x]

    def member(each: Task) -> Task:
        return replace(
            each,
            inputs=tuple(x and tensor(x) for x in each.inputs),
            outputs=tuple(map(tensor, each.outputs)),
            attrs={name: evaluate(value) for name, value in each.attrs.items()},
            before=tuple(map(member, each.before)),
            after=tuple(map(member, each.after)),
            has_free_sizes=any(has_plan_symbols(x.shape) for x in each.inputs if x),
        )

    return member(task)
