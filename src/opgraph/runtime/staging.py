"""Splits a plan's nodes into stages, each of which can be planned once those before it have run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from opgraph.dtypes import STRING
from opgraph.graph.value import Node, Value


class Kind(Enum):
    READY = auto()  # nodes whose shapes are known now
    WAITING = auto()  # nodes whose shapes follow from those of the stage's inputs
    ALONE = auto()  # one node that needs the values of its operands to know its shapes, or that no arena can hold


@dataclass(frozen=True)
class Stage:
    kind: Kind
    nodes: Sequence[Node]  # with the constants that they read, unless it is one node alone
    inputs: Sequence[Value]
    outputs: Sequence[Value]


def on_host(node: Node) -> bool:
    """Whether it handles lists or strings, or has sizes that depend on its data."""
    if any(value.type.is_list or value.dtype == STRING for value in (*node.operands, *node.outputs)):
        return True
    if all(value.type.is_concrete for value in node.outputs):
        return False
    return node.op.dynamic or (not node.late_attrs and all(value.type.is_concrete for value in node.operands))


def split_stages(nodes: Sequence[Node], outputs: Sequence[Value], effects: Sequence[Node]) -> list[Stage]:
    """Return the stages in running order. `nodes` are all that the outputs and the effects need, but no inputs."""
    levels: dict[Value, int] = {}  # the first level that can read each value
    together: dict[int, list[Node]] = defaultdict(list)
    alone: dict[int, list[Node]] = defaultdict(list)
    # What follows from shapes alone is computed again in each stage, where it becomes a constant.
    from_shapes: set[Node] = set()
    for node in nodes:
        if node.op.name == "constant":
            from_shapes.add(node)
            continue
        level = max((levels.get(value, 0) for value in node.operands), default=0)
        late = node.late_attrs.values()
        if node.subgraphs or on_host(node) or (late and (not level or any(v.node not in from_shapes for v in late))):
            alone[level].append(node)
            level += 1
        else:
            together[level].append(node)
            is_derived = node.op.name == "shape_of" or all(value.node in from_shapes for value in node.operands)
            if level and is_derived and not node.op.effect:
                from_shapes.add(node)
        levels.update(dict.fromkeys(node.outputs, level))

    wanted = {*outputs, *(node.outputs[0] for node in effects)}
    stages: list[Stage] = []
    for level in sorted({*together, *alone}, reverse=True):
        for node in reversed(alone[level]):
            stages.append(Stage(Kind.ALONE, [node], node.operands, node.outputs))
            wanted.update(node.operands)
        if results := [value for node in together[level] for value in node.outputs if value in wanted]:
            members, inputs = _gather(results, set(together[level]), from_shapes)
            stages.append(Stage(Kind.WAITING if level else Kind.READY, members, inputs, results))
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
