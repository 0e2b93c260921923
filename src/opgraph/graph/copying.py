"""Copies a graph with its subgraphs and names, changing some of its sources on the way."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from opgraph.graph.graph import Graph
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value
from opgraph.registry.table import find_op

Source = tuple[str, Mapping[str, Any]]  # an op without inputs, such as "constant", and its attributes


def copy_graph(
    graph: Graph, sources: Mapping[Node, Source] | None = None, outputs: Sequence[Value] | None = None
) -> Graph:
    """Return a graph with the same tensor names and types. Arrays are shared, since nothing changes them.

    sources: what takes the place of some nodes. Each must give a value of the type that its node gave.
    outputs: if given, they are the copy's outputs, and it holds only the nodes that they need.
    """
    copier = _Copier(sources or {})
    result = copier.graph(graph, graph.nodes if outputs is None else needed_nodes(outputs), None)
    if outputs is not None:
        result.outputs = [copier.values[value] for value in outputs]
    return result


class _Copier:
    def __init__(self, sources: Mapping[Node, Source]) -> None:
        self._sources = sources
        self._nodes: dict[Node, Node] = {}
        self.values: dict[Value, Value] = {}

    def graph(self, old: Graph, nodes: Sequence[Node], parent: Graph | None) -> Graph:
        new, values = Graph(), self.values
        new.parent, new.hidden, new._name_counts = parent, old.hidden, copy.copy(old._name_counts)
        for node in nodes:
            self._add(node, new)
        new.inputs = [values[value] for value in old.inputs if value in values and value.node not in self._sources]
        new.captures = {values[outer]: values[inner] for outer, inner in old.captures.items()}
        new.effects = [self._nodes[node] for node in old.effects if node in self._nodes]
        new.pinned = {values[value]: reader for value, reader in old.pinned.items() if value in values}
        new._values = {name: values[value] for name, value in old._values.items() if value in values}
        if old._outputs is not None:
            new.outputs = [values[value] for value in old._outputs if value in values]
        return new

    def _add(self, node: Node, graph: Graph) -> None:
        if node in self._sources:
            op, attrs, inputs = find_op(self._sources[node][0]), self._sources[node][1], []
        else:
            op, attrs = node.op, {name: self._attr(value, graph) for name, value in node.attrs.items()}
            inputs = [None if value is None else self.values[value] for value in node.inputs]
        control = [self._nodes[effect] for effect in node.control]
        outputs = graph.append(op, node.name, inputs, attrs, [value.type for value in node.outputs], control)
        self._nodes[node] = graph.nodes[-1]
        for old, new in zip(node.outputs, outputs, strict=True):
            self.values[old], new.name = new, old.name

    def _attr(self, value: Any, owner: Graph) -> Any:
        if isinstance(value, Graph):
            return self.graph(value, value.nodes, owner)
        return self.values[value] if isinstance(value, Value) else value
