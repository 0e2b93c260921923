"""Nodes with chosen inputs and outputs, which find or make the plan for each call."""

from __future__ import annotations

import contextlib
from collections import OrderedDict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from opgraph.dtypes import Array
from opgraph.errors import Error
from opgraph.graph.collector import collector_paused
from opgraph.graph.graph import Graph
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value
from opgraph.kernels.constants import Constant
from opgraph.passes.conditions import Checker, Conditions
from opgraph.passes.plan_graph import PlanGraph, constant_of, is_sizes
from opgraph.passes.prepare import prepare
from opgraph.runtime import patterns
from opgraph.runtime.control_flow import Branch, Loop
from opgraph.runtime.host_call import HostCall
from opgraph.runtime.patterns import Pattern, Slot
from opgraph.runtime.plan import BoundPlan, Plan, Wired
from opgraph.runtime.resources import Resources, Run, Runnable, dtype_and_shape
from opgraph.runtime.segment import Segment
from opgraph.runtime.staging import Kind, Stage, split_stages
from opgraph.runtime.storing import storing_stage
from opgraph.shape_inference.plan_symbols import Numbers
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import NotKnownYet

_MOST_BOUND_BYTES = 8 << 20
_MOST_FAMILIES = 32
_MOST_PLANS = 16  # of a family
_BYTES_PER_NODE = 1024
_EVICTED_MEANWHILE = contextlib.suppress(KeyError)  # by another thread


class _Symbolic(NamedTuple):
    pattern: Pattern
    checker: Checker
    plan: Plan


@dataclass(eq=False, repr=False)
class _Family:
    """The plans for calls that differ only in sizes."""

    slots: Sequence[Slot]
    calls: list[Sequence[int]] = field(default_factory=list)  # those that no earlier pattern matched
    plans: list[_Symbolic] = field(default_factory=list)
    first: tuple[Sequence[int], BoundPlan] | None = None  # made for the first call's own sizes
    needs_numbers: bool = False  # Symbolic sizes have been tried in vain.


class Function(Runnable):
    """`known` gives constants for values that the nodes read. A plan also knows the values of the `keyed` inputs.

    updates: how many of the last outputs are new values of the last inputs. A plan may store them there instead.
    """

    def __init__(
        self,
        resources: Resources,
        nodes: Sequence[Node],
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        known: Mapping[Value, Constant | Array] | None = None,
        keyed: Collection[Value] = (),
        updates: int = 0,
    ) -> None:
        self._resources, self._nodes, self._inputs, self._outputs = resources, nodes, inputs, outputs
        self._known, self._updates = known or {}, updates if resources.device.stores_in_place else 0
        self._keyed = [place for place, value in enumerate(inputs) if value in set(keyed)]
        self._families: OrderedDict[Hashable, _Family] = OrderedDict()
        self._bound: OrderedDict[Hashable, BoundPlan] = OrderedDict()
        self._bound_bytes = 0
        self.latest: BoundPlan | None = None

    def run(self, values: Sequence[Any], run: Run) -> Sequence[Any]:
        return self.plan_for(values).run(values, run)

    def describe(self) -> list[str]:
        return ["planned on first entry"] if self.latest is None else self.latest.describe()

    def plan_for(self, values: Sequence[Any]) -> BoundPlan:
        key: list[Hashable] = [*map(dtype_and_shape, values)]
        for place in self._keyed:
            key.append(self._resources.device.to_host(values[place]).tobytes())
        plan = self._bound.get(signature := tuple(key))
        if plan is None:
            with self._resources.planning_lock.current, collector_paused():
                plan = self._bound.get(signature) or self._keep(signature, self._bind(values))
        elif plan is not self.latest:
            with _EVICTED_MEANWHILE:
                self._bound.move_to_end(signature)
        self.latest = plan
        return plan

    def _keep(self, signature: Hashable, plan: BoundPlan) -> BoundPlan:
        while self._bound and self._bound_bytes > _MOST_BOUND_BYTES:
            self._bound_bytes -= self._bound.popitem(last=False)[1].nbytes
        self._bound[signature] = plan
        self._bound_bytes += plan.nbytes
        return plan

    def _bind(self, values: Sequence[Any]) -> BoundPlan:
        """Sizes that never change cost nothing, since the first plan is made for its own."""
        keyed = {place: np.array(self._resources.device.to_host(values[place])) for place in self._keyed}
        family, call = self._family(values, keyed)
        if not family.calls and not (self._resources.is_repeatable and any(s.is_declared_free for s in family.slots)):
            family.first = call, self._bound_exactly(values, keyed, call)
            family.calls.append(call)
        if family.first is not None and family.first[0] == call:
            return family.first[1]
        # Where symbolic sizes fail, numbers give the result or the error.
        with contextlib.suppress(Error, NotKnownYet, ArithmeticError):
            if not family.needs_numbers and (bound := self._bound_symbolically(family, values, keyed, call)):
                return bound
        return self._bound_exactly(values, keyed, call)

    def _family(self, values: Sequence[Any], keyed: Mapping[int, Array]) -> tuple[_Family, list[int]]:
        """Return the family of a call, and the number for each of its slots."""
        kind: list[Hashable] = []
        parts: list[Sequence[int]] = []
        for place, value in enumerate(values):
            if place not in keyed:
                kind.append((value.dtype, value.shape and len(value.shape)))
                parts.append(value.shape or ())
            else:
                holds_sizes = TensorType.of(value).can_track_values
                kind.append((value.dtype, value.shape, holds_sizes or keyed[place].tobytes()))
                parts.append(keyed[place].ravel().tolist() if holds_sizes else ())
        if (family := self._families.get(key := tuple(kind))) is None:
            slots = []
            for place, part in enumerate(parts):
                type_ = self._inputs[place].type
                declared = (type_.values if place in keyed else type_.shape) or ()
                is_free = [not isinstance(size, int) for size in declared] if len(declared) == len(part) else None
                slots += [Slot(place, at, bool(is_free and is_free[at])) for at in range(len(part))]
            family = self._families[key] = _Family(slots)
            if len(self._families) > _MOST_FAMILIES:
                self._families.popitem(last=False)
        return family, [number for part in parts for number in part]

    def _bound_symbolically(
        self, family: _Family, values: Sequence[Any], keyed: Mapping[int, Array], call: Sequence[int]
    ) -> BoundPlan | None:
        pattern = None
        for symbolic in family.plans:
            if (numbers := symbolic.pattern.match(call)) is not None:
                if symbolic.checker.guards_hold(numbers):
                    return symbolic.plan.bind(numbers) if symbolic.checker.types_hold(numbers) else None
                pattern = symbolic.pattern
        is_new = pattern is None
        pattern = pattern or patterns.covering([*family.calls, call], family.slots)
        if not (numbers := pattern.match(call)):
            return None
        conditions = Conditions(numbers)
        try:
            plan, _ = self._plan(values, keyed, pattern, conditions)
        except NotKnownYet:
            family.needs_numbers = True
            raise
        checker = Checker(conditions, numbers)
        if is_new:
            family.calls = [*family.calls[1 - _MOST_PLANS :], call]
        family.plans = [*family.plans[1 - _MOST_PLANS :], _Symbolic(pattern, checker, plan)]
        return plan.bind(numbers) if checker.types_hold(numbers) else None

    def _bound_exactly(self, values: Sequence[Any], keyed: Mapping[int, Array], call: Sequence[int]) -> BoundPlan:
        plan, nodes = self._plan(values, keyed, patterns.exactly(call), None)
        bound = plan.bind(())
        bound.nbytes += nodes * _BYTES_PER_NODE
        return bound

    def _plan(
        self,
        values: Sequence[Any],
        keyed: Mapping[int, Array],
        pattern: Pattern,
        conditions: Conditions | None,
    ) -> tuple[Plan, int]:
        """Return the plan, and how many nodes its graph has."""
        resources, sizes = self._resources, iter(pattern.sizes)
        graph = PlanGraph(resources.pool, resources.options, resources.device.name, conditions)
        given = {value: graph.as_constant(constant) for value, constant in self._known.items()}
        for place, (value, array) in enumerate(zip(self._inputs, values, strict=True)):
            type_ = TensorType.of(array)
            if place not in keyed and type_.shape:
                type_ = TensorType(type_.dtype, tuple(islice(sizes, len(type_.shape))))
            graph.inputs.append(graph.new_input(type_))
            if place not in keyed:
                given[value] = graph.inputs[-1]
            elif type_.can_track_values:
                given[value] = graph.as_sizes(TensorType(type_.dtype, type_.shape, tuple(islice(sizes, array.size))))
            else:
                given[value] = graph.as_constant(keyed[place])
        outputs = prepare(graph, self._nodes, given, self._outputs, resources.device)
        nodes = [
            node for node in needed_nodes(outputs, set(graph.inputs), graph.effects) if not is_sizes(node.outputs[0])
        ]
        stages = split_stages(nodes, outputs, graph.effects)
        if conditions and len(self._nodes) == 1 and any(stage.kind is Kind.UNSIZED for stage in stages):
            raise NotKnownYet  # It would hand its node to another function like this one.
        numbers = (conditions and conditions.numbers) or ()
        if count := self._updates:
            stores, returned = dict(zip(graph.inputs[-count:], outputs[-count:], strict=True)), outputs[:-count]
            if (stage := storing_stage(stages, returned, stores)) is not None:
                segment = Segment(stage.nodes, stage.inputs, stage.outputs, numbers, resources.device, list(stores))
                only = Wired(segment.bind, stage.inputs, stage.outputs[:-count])
                return Plan([only], graph.inputs, returned, numbers, graph.warnings), len(graph.nodes)
        wired = [_wired(stage, numbers, resources) for stage in stages]
        return Plan(wired, graph.inputs, outputs, numbers, graph.warnings), len(graph.nodes)


def _wired(stage: Stage, numbers: Numbers, resources: Resources) -> Wired:
    if stage.kind is Kind.SIZED:
        segment = Segment(stage.nodes, stage.inputs, stage.outputs, numbers, resources.device)
        return Wired(segment.bind, stage.inputs, stage.outputs)
    if stage.kind is Kind.WAITING:
        keyed = list(filter(is_sizes, stage.inputs))
        function = Function(resources, stage.nodes, stage.inputs, stage.outputs, keyed=keyed)
        return Wired(function.bind, stage.inputs, stage.outputs)
    (node,) = stage.nodes
    if stage.kind is Kind.HOST:
        return Wired(HostCall(node, resources).bind, node.operands, node.outputs)
    if node.op.name == "cond":
        inputs, (if_true, if_false) = _subfunctions(node, node.operands[1:], 0, resources)
        return Wired(Branch(node.name, if_true, if_false, resources).bind, [node.input(0), *inputs], node.outputs)
    if node.op.name == "while_loop":
        inputs, (condition, body) = _subfunctions(node, node.operands, len(node.outputs), resources)
        return Wired(Loop(node.name, condition, body, len(node.outputs), resources).bind, inputs, node.outputs)
    known = {value: constant for value in node.operands if (constant := constant_of(value))}
    inputs = [value for value in dict.fromkeys(node.operands) if value not in known]
    function = Function(resources, [node], inputs, node.outputs, known, keyed=node.late_attrs.values())
    return Wired(function.bind, inputs, node.outputs)


def _subfunctions(
    node: Node, operands: Sequence[Value], carried: int, resources: Resources
) -> tuple[list[Value], list[Function]]:
    """Return the operands that a run must pass, and a function for each subgraph. Constants stay constants inside."""
    captured = dict(islice(enumerate(operands), carried, None))
    constants = {at: constant for at, value in captured.items() if (constant := constant_of(value))}

    def function(subgraph: Graph) -> Function:
        inputs = [value for at, value in enumerate(subgraph.inputs) if at not in constants]
        known = {subgraph.inputs[at]: constant for at, constant in constants.items()}
        keyed = [subgraph.inputs[at] for at, value in captured.items() if is_sizes(value)]
        return Function(resources, subgraph.running_nodes(), inputs, subgraph.outputs, known, keyed)

    return [value for at, value in enumerate(operands) if at not in constants], list(map(function, node.subgraphs))
