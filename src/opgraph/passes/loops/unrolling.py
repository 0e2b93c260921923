"""Unrolls a short loop that cannot be prepared: on a device with no jumps, or because its state changes shape."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from opgraph.graph.graph import Graph
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value
from opgraph.passes.plan_graph import PlanGraph, constant_of

_MOST_TURNS = 512
_UNROLLING_BUDGET = 20_000  # nodes, for all the loops of a plan

# Adds nodes to the plan, given what stands for the values that they read, and returns what stands for some results.
Copy: TypeAlias = Callable[[Sequence[Node], Mapping[Value, Value], Sequence[Value]], list[Value]]


class Unroller:
    def __init__(self, graph: PlanGraph) -> None:
        self._graph, self._unrolling_left = graph, _UNROLLING_BUDGET

    def unrolled(self, loop: Node, operands: Sequence[Value], copy: Copy) -> list[Value] | None:
        """Return the results of a short loop whose turns can be counted now."""
        body: Graph = loop.attrs["body"]
        nodes = body.running_nodes()
        if loop.attrs["condition"].has_effects or any(node.op.name == "while_loop" for node in nodes):
            return None
        most = min(_MOST_TURNS, self._unrolling_left // (len(nodes) + 1), self._graph.options.limits.loop_steps)
        turns = self._count_turns(loop, operands, most, copy)
        if turns is None:
            return None
        self._unrolling_left -= turns * len(nodes)
        operands = list(operands)
        for _ in range(turns):
            operands[: len(loop.outputs)] = copy(nodes, dict(zip(body.inputs, operands, strict=True)), body.outputs)
        return operands[: len(loop.outputs)]

    def _count_turns(self, loop: Node, operands: Sequence[Value], most: int, copy: Copy) -> int | None:
        """Run the part of the loop that its condition depends on, for as long as that is constant."""
        condition, body = loop.attrs["condition"], loop.attrs["body"]
        read = _inputs_read(condition, condition.outputs)
        while True:
            carried = [place for place in sorted(read) if place < len(loop.outputs)]
            results = [body.outputs[place] for place in carried]
            if (more := _inputs_read(body, results)) <= read:
                break
            read |= more
        nodes, state = needed_nodes(results, set(body.inputs)), list(operands)
        if any(node.has_effect for node in nodes):
            return None
        tests = condition.running_nodes()
        for turns in range(most + 1):
            if not (
                goes_on := truth_of(copy(tests, dict(zip(condition.inputs, state, strict=True)), condition.outputs)[0])
            ):
                return None if goes_on is None else turns
            for place, value in zip(
                carried, copy(nodes, dict(zip(body.inputs, state, strict=True)), results), strict=True
            ):
                state[place] = value
        return None


def truth_of(value: Value) -> bool | None:
    constant = constant_of(value)
    return None if constant is None or constant.shape else bool(constant.array())


def _inputs_read(subgraph: Graph, outputs: Sequence[Value]) -> set[int]:
    read = {*outputs, *(value for node in needed_nodes(outputs, set(subgraph.inputs)) for value in node.operands)}
    return {place for place, value in enumerate(subgraph.inputs) if value in read}
