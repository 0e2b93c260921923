"""Applies rules to a plan's graph until none matches."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value
from opgraph.passes.plan_graph import PlanGraph, constant_of
from opgraph.registry.schema import Op

_MOST_SWEEPS = 4

# How many nodes read each value. A count may be too high, which costs a rule its chance until the next sweep.
Uses: TypeAlias = Mapping[Value, int]
# Returns values equal to the node's results, built with `opgraph.ops`, or None if it does not apply.
Rule: TypeAlias = Callable[[Node, Uses], Value | Sequence[Value] | None]
Rules: TypeAlias = Callable[[Op], Sequence[Rule]]


def rewrite(graph: PlanGraph, outputs: Sequence[Value], rules_for: Rules) -> list[Value]:
    """Return what stands for the outputs once the rules are applied. The graph's inputs are renewed in order."""
    outputs = list(outputs)
    for _ in range(_MOST_SWEEPS):
        outputs, changed = _sweep(graph, outputs, rules_for)
        if not changed:
            break
    return outputs


def producer(value: Value | None, *op_names: str) -> Node | None:
    """Return the node that gives a value, if it is one of these ops and is fully known."""
    if value is None or value.node.op.name not in op_names:
        return None
    return value.node if _is_settled(value.node) else None


def scalar_of(value: Value | None) -> float | None:
    """Return the number that a constant of one element holds."""
    constant = constant_of(value)
    return None if constant is None or constant.size != 1 else float(constant.array().item())


def again(node: Node, inputs: Sequence[Value | None], **attrs: object) -> tuple[Value, ...]:
    """Add a node like this one, on other inputs and with some attributes changed."""
    return node.graph.add(node.op, inputs, {**node.attrs, **attrs})


def _is_settled(node: Node) -> bool:
    return not node.late_attrs and all(value.type.is_concrete for value in (*node.operands, *node.outputs))


def _sweep(graph: PlanGraph, outputs: Sequence[Value], rules_for: Rules) -> tuple[list[Value], bool]:
    inputs = graph.inputs
    nodes = needed_nodes(outputs, set(inputs), graph.effects)
    old_uses = Counter([*outputs, *(value for node in nodes for value in node.operands)])
    graph.restart()
    copies = {value: graph.append(value.node.op, value.node.name, (), {}, [value.type])[0] for value in inputs}
    graph.inputs = list(copies.values())
    uses = Counter({copy: old_uses[value] for value, copy in copies.items()})
    changed = False
    for old in nodes:
        with graph.labelled(old.name):
            if (constant := constant_of(old.outputs[0])) is not None:
                results: Sequence[Value] = [graph.held(constant)]
            else:
                attrs = {**old.attrs, **{key: copies[value] for key, value in old.late_attrs.items()}}
                operands = [None if value is None else copies[value] for value in old.inputs]
                results = graph.emit(old.op, operands, attrs, [value.type for value in old.outputs])
                if (better := _first_match(results[0].node, uses, rules_for)) is not None:
                    results, changed = better, True
        for value, copy in zip(old.outputs, results, strict=True):
            copies[value] = copy
            uses[copy] += old_uses[value]
    return [copies[value] for value in outputs], changed


def _first_match(node: Node, uses: Uses, rules_for: Rules) -> Sequence[Value] | None:
    if (rules := rules_for(node.op)) and _is_settled(node):
        for rule in rules:
            if (found := rule(node, uses)) is not None:
                return [found] if isinstance(found, Value) else found
    return None
