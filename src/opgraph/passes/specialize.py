"""Copies nodes into a plan's graph, where their sizes are known, and decides the control flow that it can."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

from opgraph.errors import Error
from opgraph.graph.copying import Inputs, copy_nodes
from opgraph.graph.graph import Graph
from opgraph.graph.value import Node, Value
from opgraph.passes.loops.indexing import gathered
from opgraph.passes.loops.native import NativeLoops
from opgraph.passes.loops.unrolling import Unroller, truth_of
from opgraph.passes.plan_graph import PlanGraph, is_ready
from opgraph.passes.shortcuts import SHORTCUTS, without_unique
from opgraph.registry.schema import Op
from opgraph.shape_inference.truth import NotKnownYet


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
    def __init__(self, graph: PlanGraph, native_loops: bool = False) -> None:
        self.graph = graph
        self._loops = NativeLoops(graph) if native_loops and graph.options.optimize else None
        self._unroller = Unroller(graph)

    def copy(self, nodes: Sequence[Node], given: Mapping[Value, Value], outputs: Sequence[Value]) -> list[Value]:
        """Add the nodes to the plan's graph, and return what stands for `outputs` there."""
        refuse_untranslated(nodes)
        copies = dict(given)
        copy_nodes(nodes, self.graph, copies, self._emit)
        return [copies[value] for value in outputs]

    def _inline(self, subgraph: Graph, operands: Sequence[Value]) -> list[Value]:
        return self.copy(subgraph.running_nodes(), dict(zip(subgraph.inputs, operands, strict=True)), subgraph.outputs)

    def _emit(self, _: Graph, node: Node, inputs: Inputs, attrs: dict[str, Any]) -> Sequence[Value]:
        optimize = self.graph.options.optimize
        if optimize and node.op.name == "gather":
            inputs = without_unique(inputs, attrs)
        operands = [value for value in (*inputs, *attrs.values()) if isinstance(value, Value)]
        results: Sequence[Value] | None = None
        if optimize and node.op.name == "identity":
            return operands
        if node.subgraphs:
            results = self._control_flow(node, operands) if optimize else None
        elif all(is_ready(value.type) for value in operands):
            try:
                with self.graph.attempt() if self.graph.conditions else nullcontext():
                    results = (optimize and self._shortcut(node.op, inputs, attrs)) or self.graph.add(
                        node.op, inputs, attrs
                    )
            except NotKnownYet:
                if self.graph.conditions is None:
                    raise
        if results is None:
            # The shapes that the user's graph declares may rest on a constant that is now fed.
            results = self.graph.emit(node.op, inputs, attrs, [value.type.without_shape() for value in node.outputs])
        if self._loops and results[0].type.is_list:
            self._loops.lists.note(results[0])
        return results

    def _shortcut(self, op: Op, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> Sequence[Value] | None:
        if op.name in SHORTCUTS and (results := SHORTCUTS[op.name](self.graph, *inputs, **attrs)):
            return results
        if (loops := self._loops) is None:
            return None
        if op.name == "list_concat":
            return loops.lists.joined(*inputs)
        if loops.depth and op.name == "list_set":
            result = loops.lists.written(*inputs, **attrs)
        elif loops.depth and op.name in ("subscript", "slice"):
            result = gathered(op.name, inputs[0], attrs, loops.lists.reads)
        else:
            result = loops.lists.read(op.name, inputs)
        return None if result is None else [result]

    def _control_flow(self, node: Node, operands: list[Value]) -> Sequence[Value] | None:
        if node.op.name == "cond" and (taken := truth_of(operands[0])) is not None:
            return self._inline(node.attrs["then_branch" if taken else "else_branch"], operands[1:])
        if not all(is_ready(value.type) for value in operands):
            return None
        ways = [partial(self._loops.prepare, node, operands, self._inline)] if self._loops else []
        if node.op.name == "while_loop":
            # Unrolling folds the work on a counter, which may have no native kernel.
            place = 0 if self.graph.options.strict else len(ways)
            ways.insert(place, partial(self._unroller.unrolled, node, operands, self.copy))
        return next(filter(None, (way() for way in ways)), None)
