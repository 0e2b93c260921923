"""Which results a gradient can flow back from to which inputs, through branches and loops too."""

from collections.abc import Sequence
from typing import TypeAlias

from opgraph.dtypes import COMPLEX, FLOATS
from opgraph.graph.graph import Graph
from opgraph.graph.value import Node, Value

Places: TypeAlias = frozenset[int]


def carries_gradient(value: Value) -> bool:
    return value.dtype is None or value.dtype in FLOATS + COMPLEX


def differentiable_inputs(node: Node) -> list[Sequence[Value]]:
    """Return, for each output, the inputs that its gradient can reach."""
    inputs = [value for value in node.inputs if value is not None]
    if node.op.name == "cond":
        reached = zip(*map(inputs_reached, node.subgraphs), strict=True)
        return [[inputs[1 + place] for place in sorted(a | b)] for a, b in reached]
    if node.op.name == "while_loop":
        return [[inputs[place] for place in sorted(places)] for places in inputs_reached_in_turns(node.attrs["body"])]
    return [inputs if carries_gradient(value) and not node.op.stops_gradient else () for value in node.outputs]


def inputs_reached(subgraph: Graph) -> list[Places]:
    """Return, for each output, the places of the inputs that its gradient can reach."""
    reached = {value: frozenset([place]) for place, value in enumerate(subgraph.inputs) if carries_gradient(value)}
    for node in subgraph.running_nodes():
        for output, inputs in zip(node.outputs, differentiable_inputs(node), strict=True):
            reached[output] = frozenset().union(*(reached.get(value, ()) for value in inputs))
    return [reached.get(value, frozenset()) for value in subgraph.outputs]


def inputs_reached_in_turns(body: Graph) -> list[Places]:
    """Return the same for the results of any number of turns of a loop, none included."""
    in_one, closed = inputs_reached(body), []
    for place, value in enumerate(body.outputs):
        found: Places = frozenset()
        newest = frozenset([place] if carries_gradient(value) else [])
        while newest:
            found |= newest
            newest = frozenset().union(*(in_one[each] for each in newest if each < len(in_one))) - found
        closed.append(found)
    return closed
