"""Nodes with chosen inputs and outputs, planned anew for each set of input shapes."""

from __future__ import annotations

import contextlib
from collections import OrderedDict
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import Array
from opgraph.graph.collector import collector_paused
from opgraph.graph.graph import Graph
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value
from opgraph.kernels.constants import Constant
from opgraph.passes.plan_graph import PlanGraph, constant_of
from opgraph.passes.simplify import simplify
from opgraph.passes.specialize import Specializer
from opgraph.registry.table import find_op
from opgraph.runtime.context import Context, Part, Run
from opgraph.runtime.control_flow import Branch, Loop
from opgraph.runtime.host_call import HostCall
from opgraph.runtime.plan import Plan, Wired
from opgraph.runtime.segment import Segment
from opgraph.runtime.staging import Kind, Stage, on_host, split_stages
from opgraph.shape_inference.tensor_type import TensorType

_MOST_PLANS = 32


class Program(Part):
    """`known` gives constants for values that the nodes read. A plan also takes the `keyed` inputs as constants."""

    def __init__(
        self,
        context: Context,
        nodes: Sequence[Node],
        inputs: Sequence[Value],
        outputs: Sequence[Value],
        known: Mapping[Value, Constant | Array] | None = None,
        keyed: Collection[Value] = (),
    ) -> None:
        self._context, self._nodes, self._inputs, self._outputs = context, nodes, inputs, outputs
        self._known = known or {}
        self._keyed = [place for place, value in enumerate(inputs) if value in keyed]
        self._plans: OrderedDict[Hashable, Plan] = OrderedDict()
        self.latest: Plan | None = None

    def run(self, values: Sequence[Any], run: Run) -> Sequence[Any]:
        return self.plan_for(values).run(values, run)

    def describe(self) -> list[str]:
        return ["planned on first entry"] if self.latest is None else self.latest.describe()

    def plan_for(self, values: Sequence[Any]) -> Plan:
        key: list[Hashable] = [(value.dtype, value.shape) for value in values]
        key += [self._context.device.to_host(values[place]).tobytes() for place in self._keyed]
        plan = self._plans.get(signature := tuple(key))
        if plan is None:
            with self._context.planning_lock.current, collector_paused():
                plan = self._plans[signature] = self._plans.get(signature) or self._plan(values)
                if len(self._plans) > _MOST_PLANS:
                    self._plans.popitem(last=False)
        elif plan is not self.latest:
            with contextlib.suppress(KeyError):  # another thread has just evicted it
                self._plans.move_to_end(signature)
        self.latest = plan
        return plan

    def _plan(self, values: Sequence[Any]) -> Plan:
        context = self._context
        graph = PlanGraph(context.pool, context.options, context.device.name)
        graph.inputs = [graph.append(find_op("input"), "", (), {}, [TensorType.of(value)])[0] for value in values]
        given = dict(zip(self._inputs, graph.inputs, strict=True))
        given |= {value: graph.held(constant) for value, constant in self._known.items()}
        given |= {self._inputs[at]: graph.held(np.array(context.device.to_host(values[at]))) for at in self._keyed}
        outputs = Specializer(graph).copy(self._nodes, given, self._outputs)
        if context.options.optimize:
            convolved = (node.input(0).dtype for node in graph.nodes if node.op.name in ("conv", "deconv"))
            outputs = simplify(graph, outputs, context.device.layout_for({d for d in convolved if d is not None}))
        stages = split_stages(needed_nodes(outputs, set(graph.inputs), graph.effects), outputs, graph.effects)
        return Plan([_wired(stage, context) for stage in stages], graph.inputs, outputs, graph.warnings)


def _wired(stage: Stage, context: Context) -> Wired:
    if stage.kind is Kind.READY:
        return Wired(Segment(stage.nodes, stage.inputs, stage.outputs, context.device), stage.inputs, stage.outputs)
    if stage.kind is Kind.WAITING:
        return Wired(Program(context, stage.nodes, stage.inputs, stage.outputs), stage.inputs, stage.outputs)
    (node,) = stage.nodes
    if node.op.name == "cond":
        inputs, (if_true, if_false) = _subprograms(node, node.operands[1:], 0, context)
        return Wired(Branch(node.name, if_true, if_false, context), [node.input(0), *inputs], node.outputs)
    if node.op.name == "while_loop":
        inputs, (condition, body) = _subprograms(node, node.operands, len(node.outputs), context)
        return Wired(Loop(node.name, condition, body, len(node.outputs), context), inputs, node.outputs)
    if on_host(node) and not node.op.expand:
        return Wired(HostCall(node, context), node.operands, node.outputs)
    known = {value: constant for value in node.operands if (constant := constant_of(value))}
    inputs = [value for value in dict.fromkeys(node.operands) if value not in known]
    program = Program(context, [node], inputs, node.outputs, known, keyed=node.late_attrs.values())
    return Wired(program, inputs, node.outputs)


def _subprograms(
    node: Node, operands: Sequence[Value], carried: int, context: Context
) -> tuple[list[Value], list[Program]]:
    """Return the operands that a run must pass, and a program for each subgraph. Constants stay constants inside."""
    constants = {
        at: constant for at, value in enumerate(operands) if at >= carried and (constant := constant_of(value))
    }

    def program(subgraph: Graph) -> Program:
        inputs = [value for at, value in enumerate(subgraph.inputs) if at not in constants]
        known = {subgraph.inputs[at]: constant for at, constant in constants.items()}
        return Program(context, subgraph.running_nodes(), inputs, subgraph.outputs, known)

    return [value for at, value in enumerate(operands) if at not in constants], list(map(program, node.subgraphs))
