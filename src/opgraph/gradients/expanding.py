"""Builds the expansion of a node beside it, so that an op with no rule of its own gets the gradient of its parts."""

from opgraph.errors import Error
from opgraph.graph.value import Node, Value
from opgraph.registry import dispatch
from opgraph.registry.inference import infer, node_title
from opgraph.shape_inference.sizes import symbols_of
from opgraph.shape_inference.truth import NotKnownYet


def expand_in_place(node: Node) -> tuple[list[Node], list[Value]]:
    """Return the new nodes and their results. A plan merges them with those of the node's own expansion."""
    late = node.late_attrs
    for value in late.values():
        if value.type.values is None or any(symbol.signed for symbol in symbols_of(value.type.values)):
            raise NotKnownYet
    types = [None if value is None else value.type for value in node.inputs]
    attrs = infer(node.op, types, {**node.attrs, **{name: value.type for name, value in late.items()}}, node.name).attrs
    graph = node.graph.innermost()
    first = len(graph.nodes)
    returned = dispatch.expansion(node.op)(*node.inputs, **attrs)
    nodes = graph.nodes[first:]
    if any(part.has_effect for part in nodes):
        title = node_title(node.op.name, node.name)
        raise Error(
            f"{title} has no gradient rule, and expanding it again would repeat an effect such as a random draw"
        )
    _pin(list(late.values()), node)
    return nodes, list(returned) if isinstance(returned, list | tuple) else [returned]


def _pin(read: list[Value], reader: Node) -> None:
    """Refuse feeds for the integers that the expansion has built in, since it would ignore them."""
    while read:
        value = read.pop()
        if value not in value.graph.pinned:
            value.graph.pinned[value] = reader.name
            read += [outer for outer, inner in value.graph.captures.items() if inner is value]
            if value.node.op.name != "shape_of":
                read += value.node.operands
