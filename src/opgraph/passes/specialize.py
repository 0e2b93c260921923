"""Copies a graph for inputs of known shapes, taking each branch and unrolling each loop that those decide."""

from collections.abc import Mapping, Sequence

from opgraph.errors import Error
from opgraph.graph.graph import Graph
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value
from opgraph.passes.plan_graph import PlanGraph, constant_of, is_ready
from opgraph.passes.shortcuts import SHORTCUTS

_MOST_TURNS = 512
_UNROLLING_BUDGET = 20_000  # nodes, for all the loops of a plan


def refuse_untranslated(nodes: Sequence[Node]) -> None:
    """Raise one error that names every kind of node that cannot run, with an example of each."""
    kinds: dict[str, list[Node]] = {}
    for node in nodes:
        if node.op.name == "untranslated":
            kinds.setdefault(node.attrs["source_op"], []).append(node)
    if kinds:
        lines = [
            f'  {op} (node "{first.name}"{f" and {len(rest)} more" if rest else ""}): {first.attrs["reason"]}'
            for op, (first, *rest) in kinds.items()
        ]
        advice = "To run without one, feed its results or fetch tensors that come before it."
        raise Error("\n".join(["the outputs need nodes that cannot run:", *lines, advice]))


class Specializer:
    def __init__(self, graph: PlanGraph) -> None:
        self.graph = graph
        self._unrolling_left = _UNROLLING_BUDGET

    def copy(self, nodes: Sequence[Node], given: Mapping[Value, Value], outputs: Sequence[Value]) -> list[Value]:
        """Add the nodes to the plan's graph, and return what stands for `outputs` there."""
        refuse_untranslated(nodes)
        copies = dict(given)
        for node in nodes:
            with self.graph.labelled(node.name):
                for value, copy in zip(node.outputs, self._copy_node(node, copies), strict=True):
                    copies.setdefault(value, copy)
        return [copies[value] for value in outputs]

    def _copy_node(self, node: Node, copies: Mapping[Value, Value]) -> Sequence[Value]:
        inputs = [None if value is None else copies[value] for value in node.inputs]
        attrs = {key: copies[value] if isinstance(value, Value) else value for key, value in node.attrs.items()}
        operands = [copies[value] for value in node.operands]
        ready = all(is_ready(value.type) for value in operands)
        if ready and not node.subgraphs:
            shortcut = SHORTCUTS.get(node.op.name) if self.graph.options.optimize else None
            results = shortcut(self.graph, *inputs, **attrs) if shortcut else None
            return results or self.graph.add(node.op, inputs, attrs)
        if self.graph.options.optimize:
            if node.op.name == "identity":
                return operands
            if node.op.name == "cond" and (taken := _truth(operands[0])) is not None:
                return self._inline(node.attrs["then_branch" if taken else "else_branch"], operands[1:])
            if node.op.name == "while_loop" and ready and (results := self._unrolled(node, operands)):
                return results
        # The shapes that the user's graph declares may rest on a constant that is now fed.
        return self.graph.emit(node.op, inputs, attrs, [value.type.without_shape() for value in node.outputs])

    def _inline(self, subgraph: Graph, operands: Sequence[Value]) -> list[Value]:
        return self.copy(subgraph.running_nodes(), dict(zip(subgraph.inputs, operands, strict=True)), subgraph.outputs)

    def _unrolled(self, loop: Node, operands: list[Value]) -> list[Value] | None:
        """Return the results of a short loop whose turns can be counted now, so that it can run without Python."""
        body: Graph = loop.attrs["body"]
        nodes = body.running_nodes()
        if loop.attrs["condition"].has_effects or any(node.op.name == "while_loop" for node in nodes):
            return None
        most = min(_MOST_TURNS, self._unrolling_left // (len(nodes) + 1), self.graph.options.limits.loop_steps)
        turns = self._count_turns(loop, operands, most)
        if turns is None:
            return None
        self._unrolling_left -= turns * len(nodes)
        for _ in range(turns):
            operands[: len(loop.outputs)] = self.copy(
                nodes, dict(zip(body.inputs, operands, strict=True)), body.outputs
            )
        return operands[: len(loop.outputs)]

    def _count_turns(self, loop: Node, operands: Sequence[Value], most: int) -> int | None:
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
        for turns in range(most + 1):
            if not (goes_on := _truth(self._inline(condition, state)[0])):
                return None if goes_on is None else turns
            for place, value in zip(
                carried, self.copy(nodes, dict(zip(body.inputs, state, strict=True)), results), strict=True
            ):
                state[place] = value
        return None


def _truth(value: Value) -> bool | None:
    constant = constant_of(value)
    return None if constant is None or constant.shape else bool(constant.array())


def _inputs_read(subgraph: Graph, outputs: Sequence[Value]) -> set[int]:
    read = {*outputs, *(value for node in needed_nodes(outputs, set(subgraph.inputs)) for value in node.operands)}
    return {place for place, value in enumerate(subgraph.inputs) if value in read}
