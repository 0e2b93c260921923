"""Prunes inside branches and loops: a result that nothing needs is not computed, and nor are its operands."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache

from opgraph.graph.copying import copy_nodes
from opgraph.graph.graph import Graph
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value
from opgraph.importers.grappler.rewrites import rewritten


def pruned_nodes(outputs: Sequence[Value], given: Collection[Value]) -> list[Node]:
    """Return `needed_nodes`, with a stand-in for each cond and loop that has only the outputs that are needed.

    Imported nodes are rewritten as TensorFlow would rewrite them for these outputs and feeds.
    """

    def needed(outputs: Sequence[Value], given: Collection[Value], effects: Sequence[Node] = ()) -> list[Node]:
        wanted, awaited, kept = set(outputs).difference(given), set(effects), []
        for node in reversed(needed_nodes(outputs, given, effects)):
            places = frozenset(value.index for value in node.outputs if value in wanted)
            if places or node in awaited:
                kept.append(pruned(node, places) if node.subgraphs else node)
                wanted.update(value for value in kept[-1].operands if value not in given)
                awaited.update(node.control)
        return rewritten(kept[::-1], outputs, given)

    def part(subgraph: Graph, places: Iterable[int]) -> _PrunedSubgraph:
        outputs = _chosen(subgraph.outputs, places)
        return _PrunedSubgraph(subgraph, needed(outputs, set(subgraph.inputs), subgraph.effects), outputs)

    @cache
    def pruned(node: Node, places: frozenset[int]) -> Node:
        places = places or frozenset([0])
        if node.op.name == "cond":
            parts = {name: part(node.attrs[name], places) for name in ("then_branch", "else_branch")}
            read = frozenset().union(*(each.inputs_read for each in parts.values()))
            inputs = [node.input(0), *_chosen(node.operands[1:], read)]
        else:
            parts, read = {"condition": part(node.attrs["condition"], [0])}, frozenset()
            more = places | parts["condition"].inputs_read
            while not more <= read:
                read |= more
                places = frozenset(place for place in read if place < len(node.outputs))
                parts["body"] = part(node.attrs["body"], places)
                more = parts["body"].inputs_read
            inputs = _chosen(node.operands, read)
        attrs = {name: each.as_graph(read) for name, each in parts.items()}
        return replace(node, inputs=tuple(inputs), attrs=attrs, outputs=tuple(_chosen(node.outputs, places)))

    try:
        return needed(outputs, given)
    finally:
        pruned.cache_clear()  # These functions form a cycle, which would keep a dropped graph's weights.


class _PrunedSubgraph:
    """The nodes of a subgraph that some of its outputs need."""

    def __init__(self, subgraph: Graph, nodes: Sequence[Node], outputs: Sequence[Value]) -> None:
        self._inputs, self._nodes, self._outputs = subgraph.inputs, nodes, outputs
        read = {*outputs, *(value for node in nodes for value in node.operands)}
        self.inputs_read = frozenset(place for place, value in enumerate(subgraph.inputs) if value in read)

    def as_graph(self, input_places: Iterable[int]) -> Graph:
        graph, inputs, copies = Graph(), _chosen(self._inputs, input_places), dict[Value, Value]()
        copy_nodes([*(value.node for value in inputs), *self._nodes], graph, copies)
        graph.inputs = [copies[value] for value in inputs]
        graph.outputs = [copies[value] for value in self._outputs]
        graph.effects = [node for node in graph.nodes if node.has_effect]
        return graph


def _chosen(values: Sequence[Value], places: Iterable[int]) -> list[Value]:
    return [values[place] for place in sorted(places)]
