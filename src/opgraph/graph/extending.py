"""Gives a finished branch or loop more results, in place, so that a run still goes through it only once.

Its present results keep their meaning, and a session that needs none of the new ones computes none of them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from opgraph.graph.graph import Graph
from opgraph.graph.value import Node, Value
from opgraph.registry.inference import infer


@contextmanager
def before(node: Node) -> Iterator[Graph]:
    """Put the nodes that are added meanwhile ahead of this one, so that it can read them."""
    graph = node.graph
    first = len(graph.nodes)
    try:
        with graph.opened(), graph.labelled(node.name):
            yield graph
    finally:
        start = node.position
        graph.nodes[start:] = graph.nodes[first:] + graph.nodes[start:first]
        for position, moved in enumerate(graph.nodes[start:], start):
            moved.position = position


def extend_cond(node: Node, if_true: Sequence[Value], if_false: Sequence[Value]) -> Sequence[Value]:
    """Return new results, which are these values of the two branches."""
    for branch, results in zip(node.subgraphs, (if_true, if_false), strict=True):
        branch.outputs = [*branch.outputs, *results]
    return _new_outputs(node)


def extend_loop(node: Node, initial: Sequence[Value], turn: Callable[..., Sequence[Value]]) -> Sequence[Value]:
    """Carry more values, and return their last ones. `turn` may read the body's values, and must keep the types."""
    condition, body = node.subgraphs
    count, types = len(node.outputs), [value.type.without_values() for value in initial]
    for subgraph in (condition, body):
        inputs = list(subgraph.inputs)
        added = [subgraph.typed_input(type_) for type_ in types]
        subgraph.inputs = [*inputs[:count], *added, *inputs[count:]]
    with body.opened():
        body.outputs = [*body.outputs, *turn(*added)]
    node.rewire((*node.inputs[:count], *initial, *node.inputs[count:]), node.attrs)
    return _new_outputs(node)


def _new_outputs(node: Node) -> Sequence[Value]:
    types = infer(node.op, [value.type for value in node.operands], node.attrs, node.name).types
    added = [Value(node, index, type_) for index, type_ in enumerate(types)][len(node.outputs) :]
    node.outputs += tuple(added)
    with node.graph.labelled(node.name):
        node.graph.name_values(node.graph._unused_name("saved"), added)
    return added
