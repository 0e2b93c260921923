"""`opgraph.rewrite`: a copy of a graph in which a user's function replaces some nodes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from opgraph.errors import Error
from opgraph.graph.collector import collector_paused
from opgraph.graph.copying import GraphCopier, Inputs
from opgraph.graph.graph import Graph
from opgraph.graph.literals import is_literal
from opgraph.graph.value import Node, Value
from opgraph.registry.inference import node_title


def rewrite(graph: Graph, function: Callable[..., Any]) -> Graph:
    """Return a new graph with the same tensor names, in which `function(node, *inputs)` decides what each node becomes.

    It gets the original node and its inputs in the new graph, inside branches and loops too. It returns None to keep
    the node, or its new outputs: Values built on those inputs, or arrays.
    """
    if not isinstance(graph, Graph) or graph.parent is not None:
        raise Error(f"rewrite needs a whole Graph, such as opgraph.load returns, not {graph!r}")
    if not callable(function):
        raise Error(f"rewrite needs a function of a node and its inputs, not {function!r}")
    with collector_paused():
        return _Rewriter(function).copy(graph)


class _Rewriter(GraphCopier):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self._function = function

    def emit(self, target: Graph, node: Node, inputs: Inputs, attrs: dict[str, Any]) -> Sequence[Value]:
        returned = self._call(node, inputs, attrs)
        if returned is None:
            return super().emit(target, node, inputs, attrs)
        is_several = isinstance(returned, tuple) or (isinstance(returned, list) and not _is_numbers(returned))
        results = returned if is_several else [returned]
        if len(results) != len(node.outputs):
            detail = f"it has {len(node.outputs)} outputs, but the rewrite returned {len(results)}"
            raise Error(f"{node_title(node.op.name, node.name)}: {detail}")
        return [self._as_value(target, old, new) for old, new in zip(node.outputs, results, strict=True)]

    def _call(self, node: Node, inputs: Inputs, attrs: dict[str, Any]) -> Any:
        original, count = node.graph, len(node.graph.nodes)
        try:
            # An attribute that a Value gives must be usable in the new graph.
            returned = self._function(replace(node, attrs=attrs) if node.late_attrs else node, *inputs)
        finally:
            strays = original.nodes[count:]
            del original.nodes[count:]
            for stray in strays:
                for value in stray.outputs:
                    original._values.pop(value.name, None)
        if strays:
            advice = "Build on the inputs that the function is given, not on node.inputs"
            raise Error(f"{node_title(node.op.name, node.name)}: the rewrite added to the original graph. {advice}")
        return returned

    def _as_value(self, target: Graph, old: Value, given: Any) -> Value:
        if isinstance(given, Value):
            return target.local(self.copies.get(given, given))
        if given is None:
            raise Error(f"{node_title(old.node.op.name, old.node.name)}: the rewrite returned None for {old.tag}")
        return target.constant(given, old.dtype if is_literal(given) else None)


def _is_numbers(given: list[Any]) -> bool:
    return all(_is_numbers(entry) if isinstance(entry, list) else is_literal(entry) for entry in given)
