"""Orders a segment's nodes so that less memory is alive at once."""

from collections.abc import Sequence

from opgraph.graph.value import Node


def in_running_order(nodes: Sequence[Node]) -> list[Node]:
    """Keep the given order, but run the elementwise tail of each result as soon as its last operand is there.

    An optimiser adds its updates after all the gradients, which would otherwise all stay alive until then.
    """
    before_other_work: set[Node] = set()
    for node in reversed(nodes):
        if node in before_other_work or not node.op.elementwise or node.op.effect:
            before_other_work.update((node, *(value.node for value in node.operands)))
    earliest: dict[Node, int] = {}
    for place, node in enumerate(nodes):
        sources = (earliest.get(value.node, -1) for value in node.operands if value.node.op.name != "constant")
        is_free = node.op.name == "constant"
        earliest[node] = -1 if is_free else place if node in before_other_work else max(sources, default=-1)
    # Within a tail, a node waits for its first reader.
    wanted: dict[Node, int] = {}
    for node in reversed(nodes):
        when = wanted[node] = earliest[node] if node in before_other_work else wanted.get(node, earliest[node])
        for value in node.operands:
            wanted[value.node] = min(wanted.get(value.node, when), when)
    return sorted(nodes, key=wanted.__getitem__)
