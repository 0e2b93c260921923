"""Splits a plan's nodes into stages, each of which can be planned once those before it have run."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from opgraph.dtypes import STRING
from opgraph.graph.value import Node, Value
from opgraph.passes.loops.native import fits_a_segment
from opgraph.passes.plan_graph import is_sizes
from opgraph.shape_inference.plan_symbols import is_sized


class Kind(Enum):
    SIZED = auto()  # nodes whose sizes the plan knows
    WAITING = auto()  # nodes whose sizes follow from those of the stage's inputs
    HOST = auto()  # one node on lists or strings, or whose sizes depend on its data
    CONTROL = auto()  # a branch or a loop that is planned as a run enters it
    UNSIZED = auto()  # one node whose sizes need the values of its attributes, or numbers in place of symbols


@dataclass(frozen=True, eq=False, repr=False)
class Stage:
    kind: Kind
    nodes: Sequence[Node]  # with the constants that they read, unless it is one node alone
    inputs: Sequence[Value]
    outputs: Sequence[Value]


def _kind(node: Node, from_shapes: Collection[Node]) -> Kind:
    if fits_a_segment(node):
        return Kind.SIZED
    if node.subgraphs:
        return Kind.CONTROL
    alone = Kind.UNSIZED if node.op.expand else Kind.HOST
    if any(value.type.is_list or value.dtype == STRING for value in (*node.operands, *node.outputs)):
        return alone
    if node.op.dynamic and not all(value.type.is_concrete for value in node.outputs):
        return alone
    if all(is_sized(value.type) for value in node.operands):
        return alone if all(value.type.is_concrete for value in node.operands) and not node.late_attrs else Kind.UNSIZED
    is_told = all(value.node in from_shapes or is_sizes(value) for value in node.late_attrs.values())
    return Kind.WAITING if is_told else Kind.UNSIZED


def split_stages(nodes: Sequence[Node], outputs: Sequence[Value], effects: Sequence[Node]) -> list[Stage]:
    """Return the stages in running order. `nodes` are all that the outputs and the effects need, but no inputs.

    Each level has a stage of sized nodes, then one of waiting nodes, and then the nodes that run alone.
    """
    levels: dict[Value, int] = {}  # the first level whose waiting stage can read each value
    together: dict[tuple[int, Kind], list[Node]] = defaultdict(list)
    alone: dict[int, list[tuple[Kind, Node]]] = defaultdict(list)
    waiting: set[Node] = set()
    # What follows from shapes alone is computed again in each waiting stage, where its plan knows it.
    constants = {node for node in nodes if node.op.name == "constant"}
    from_shapes = set(constants)
    for node in nodes:
        if node in constants:
            continue
        kind = _kind(node, from_shapes)
        delayed = waiting if kind is Kind.SIZED else ()
        level = max((levels.get(value, 0) + (value.node in delayed) for value in node.operands), default=0)
        if kind in (Kind.SIZED, Kind.WAITING):
            together[level, kind].append(node)
        else:
            alone[level].append((kind, node))
            level += 1
        if kind is Kind.WAITING:
            waiting.add(node)
            is_derived = node.op.name == "shape_of" or all(x.node in from_shapes or is_sizes(x) for x in node.operands)
            if is_derived and not node.op.effect:
                from_shapes.add(node)
        levels.update(dict.fromkeys(node.outputs, level))

    wanted = {*outputs, *(node.outputs[0] for node in effects)}
    stages: list[Stage] = []
    for level in sorted({*alone, *(level for level, _ in together)}, reverse=True):
        for kind, node in reversed(alone[level]):
            stages.append(Stage(kind, [node], node.operands, node.outputs))
            wanted.update(node.operands)
        for kind, shared in (Kind.WAITING, from_shapes), (Kind.SIZED, constants):
            own = together[level, kind]
            if results := [value for node in own for value in node.outputs if value in wanted]:
                members, inputs = _gather(results, set(own), shared)
                stages.append(Stage(kind, members, inputs, results))
                wanted.update(inputs)
    return stages[::-1]


def _gather(results: Sequence[Value], own: set[Node], shared: set[Node]) -> tuple[list[Node], list[Value]]:
    """Return the nodes among these that the results need, and the other values that those nodes read."""
    pending = list(dict.fromkeys(value.node for value in results))
    members = set(pending)
    inputs: list[Value] = []
    while pending:
        for value in pending.pop().operands:
            if value.node not in own and value.node not in shared:
                inputs.append(value)
            elif value.node not in members:
                members.add(value.node)
                pending.append(value.node)
    return sorted(members, key=lambda node: node.position), list(dict.fromkeys(inputs))
