"""A graph that is prepared for a pattern of input shapes, and its binding to the sizes of one run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from opgraph.graph.value import Value
from opgraph.graph.warning import warn_user
from opgraph.passes.plan_graph import constant_of, is_sizes
from opgraph.runtime.resources import Run, Runnable
from opgraph.shape_inference.plan_symbols import Numbers, compiled

_BYTES_PER_SLOT = 64


class Wired(NamedTuple):
    bind: Callable[[Numbers], Runnable]
    inputs: Sequence[Value]
    outputs: Sequence[Value]


class Wiring(NamedTuple):
    """The slots that a stage reads and writes, and those that nothing needs after it."""

    reads: list[int]
    writes: list[int]
    freed: list[int]


class Plan:
    """Stages in running order. A run's values stand in slots, of which the inputs take the first."""

    def __init__(
        self,
        stages: Sequence[Wired],
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        numbers: Numbers,
        warnings: Iterable[str],
    ) -> None:
        self.warnings = list(dict.fromkeys(warnings))
        self._binders = [stage.bind for stage in stages]
        every = [*inputs, *(value for stage in stages for value in (*stage.inputs, *stage.outputs)), *outputs]
        slots = {value: slot for slot, value in enumerate(dict.fromkeys(every))}
        others = list(slots)[len(inputs) :]
        self._others = [constant.dense() if (constant := constant_of(value)) else None for value in others]
        self._sizes = [(at, value.dtype, value.type.dims) for at, value in enumerate(others) if is_sizes(value)]
        self._size_values = compiled([others[at].type.values for at, _, _ in self._sizes], numbers)
        self.outputs = [slots[value] for value in outputs]
        last_reader = {slots[value]: number for number, stage in enumerate(stages) for value in stage.inputs}
        for slot in self.outputs:
            last_reader.pop(slot, None)
        self.wiring = []
        for number, (_, reads, writes) in enumerate(stages):
            read = [slots[value] for value in reads]
            freed = [slot for slot in read if last_reader.get(slot) == number]
            self.wiring.append(Wiring(read, [slots[value] for value in writes], freed))

    def bind(self, numbers: Numbers) -> BoundPlan:
        others = list(self._others)
        for (at, dtype, shape), values in zip(self._sizes, self._size_values(numbers), strict=True):
            others[at] = np.array(values, dtype).reshape(shape)
        return BoundPlan(self, [bind(numbers) for bind in self._binders], others)


class BoundPlan:
    def __init__(self, plan: Plan, stages: Sequence[Runnable], others: Sequence[Any]) -> None:
        self.plan, self.stages, self._others = plan, stages, others
        self._wired = [(stage, *wiring) for stage, wiring in zip(stages, plan.wiring, strict=True)]
        self.nbytes = sum(stage.nbytes for stage in stages) + _BYTES_PER_SLOT * len(others)
        new = {slot for stage, _, writes, _ in self._wired if stage.results_are_new for slot in writes}
        # The outputs that may share memory with an input, a constant or another output.
        self.borrowed = []
        for place, slot in enumerate(plan.outputs):
            if slot in new:
                new.remove(slot)
            else:
                self.borrowed.append(place)

    def run(self, values: Sequence[Any], run: Run) -> list[Any]:
        for message in self.plan.warnings:
            warn_user(message)
        slots = [*values, *self._others]
        read = slots.__getitem__
        for stage, reads, writes, freed in self._wired:
            for slot, result in zip(writes, stage.run([*map(read, reads)], run), strict=True):
                slots[slot] = result
            for slot in freed:
                slots[slot] = None
        return [*map(read, self.plan.outputs)]

    def describe(self) -> list[str]:
        return [line for stage in self.stages for line in stage.describe()]
