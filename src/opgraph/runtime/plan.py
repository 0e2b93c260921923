"""The parts that run a graph for one set of input shapes, and the wiring between them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from opgraph.graph.value import Value
from opgraph.graph.warning import warn_user
from opgraph.passes.plan_graph import constant_of
from opgraph.runtime.context import Part, Run


class Wired(NamedTuple):
    part: Part
    inputs: Sequence[Value]
    outputs: Sequence[Value]


class Plan:
    def __init__(
        self, parts: Sequence[Wired], inputs: Sequence[Value], outputs: Sequence[Value], warnings: Iterable[str]
    ) -> None:
        self._warnings = list(dict.fromkeys(warnings))
        self.parts = [wired.part for wired in parts]
        every = [*inputs, *(value for wired in parts for value in (*wired.inputs, *wired.outputs)), *outputs]
        slots = {value: slot for slot, value in enumerate(dict.fromkeys(every))}
        initial = [constant.dense() if (constant := constant_of(value)) else None for value in slots]
        self._others = initial[len(inputs) :]  # a run's slots start as its inputs followed by these
        self._outputs = [slots[value] for value in outputs]
        last_reader = {slots[value]: number for number, wired in enumerate(parts) for value in wired.inputs}
        for slot in self._outputs:
            last_reader.pop(slot, None)
        self._wiring = []
        for number, (part, reads, writes) in enumerate(parts):
            read = [slots[value] for value in reads]
            freed = [slot for slot in read if last_reader.get(slot) == number]
            self._wiring.append((part, read, [slots[value] for value in writes], freed))
        new = {value for wired in parts if wired.part.results_are_new for value in wired.outputs}
        first_places = {value: place for place, value in reversed(list(enumerate(outputs)))}
        # The outputs that may share memory with an input, a constant or another output.
        self.borrowed = [
            place for place, value in enumerate(outputs) if value not in new or first_places[value] < place
        ]

    def run(self, values: Sequence[Any], run: Run) -> list[Any]:
        for message in self._warnings:
            warn_user(message)
        slots = [*values, *self._others]
        for part, reads, writes, freed in self._wiring:
            for slot, result in zip(writes, part.run([slots[slot] for slot in reads], run), strict=True):
                slots[slot] = result
            for slot in freed:
                slots[slot] = None
        return [slots[slot] for slot in self._outputs]

    def describe(self) -> list[str]:
        return [line for part in self.parts for line in part.describe()]
