"""The tensors that a signature gives a role. Their names tell it, so it outlasts saving and every copy of a graph."""

from collections.abc import Collection, Iterable

from opgraph.graph.graph import Graph
from opgraph.graph.keys import Key, Keys, as_keys, find_value
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value

OUTPUT_MARK = "#output"  # ends the name of an output whose key is an input's too
UPDATE_MARK = "#update"  # ends the name of what a parameter holds after a run


def find_output(graph: Graph, key: Key) -> Value:
    """Return a tensor that is to be fetched."""
    marked = graph._values.get(f"{key}{OUTPUT_MARK}") if isinstance(key, str) else None
    return find_value(graph, key) if marked is None else marked


def find_outputs(graph: Graph, given: Keys) -> list[Value]:
    return [find_output(graph, key) for key in as_keys(given, "outputs")]


def update_name(parameter: Value) -> str:
    return parameter.name.removesuffix(":0") + UPDATE_MARK


def own_updates(graph: Graph) -> dict[Value, Value]:
    """Return the writes to parameters that every run of the graph makes, unless its session is given others."""
    return {each: graph._values[name] for each in graph.parameters if (name := update_name(each)) in graph._values}


def needed_with_updates(graph: Graph, outputs: Iterable[Value], frozen: Collection[Node] = ()) -> list[Node]:
    """Return the nodes that give these outputs in run after run. The `frozen` parameters no longer change."""
    wanted, updates = list(outputs), {each.node: new for each, new in own_updates(graph).items()}
    while True:
        nodes = needed_nodes(wanted)
        more = [updates.pop(node) for node in nodes if node in updates and node not in frozen]
        if not more:
            return nodes
        wanted += more
