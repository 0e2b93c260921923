"""Walks over graphs. None recurses, since real graphs are thousands of nodes deep."""

from collections.abc import Collection, Iterable
from operator import attrgetter

from opgraph.graph.value import Node, Value


def needed_nodes(outputs: Iterable[Value], given: Collection[Value] = (), effects: Iterable[Node] = ()) -> list[Node]:
    """Return the nodes that compute `outputs` from `given`, and the effects that they ask for, in running order."""
    pending = [*effects, *(value.node for value in outputs if value not in given)]
    needed = set(pending)
    while pending:
        node = pending.pop()
        for source in (*[value.node for value in node.operands if value not in given], *node.control):
            if source not in needed:
                needed.add(source)
                pending.append(source)
    # A node is added after those that it reads, so a graph's own order is a running order.
    return sorted(needed, key=attrgetter("position"))
