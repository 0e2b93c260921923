"""Prepares a loop, and the branches in it, if all of their tensors keep sizes that the plan knows.

A turn is first added to the plan's own graph, on stand-ins for its state, so that it folds and merges like any other
nodes. What depends on the state then moves into a subgraph. A prepared loop carries its condition as its first value:
the plan computes that before the loop, and the body again at the end of each turn.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from opgraph.dtypes import BOOL, STRING
from opgraph.errors import Error
from opgraph.graph.copying import copy_nodes
from opgraph.graph.graph import Graph
from opgraph.graph.value import Node, Value
from opgraph.passes.loops.dense_lists import DenseLists, size_of
from opgraph.passes.loops.hoisting import Hoister
from opgraph.passes.plan_graph import PlanGraph, constant_of
from opgraph.passes.rewriting import emit_as_it_is, producer
from opgraph.shape_inference.plan_symbols import is_sized
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import NotKnownYet

_DEEPEST = 4  # A turn may be added twice, so each level doubles the work.

# Adds a subgraph's nodes to the plan on some operands, and returns its results.
Inline: TypeAlias = Callable[[Graph, Sequence[Value]], list[Value]]


class _BlankListsFoundError(Exception):
    """A first try at a turn has told the shape of some lists' elements."""


def is_prepared(node: Node) -> bool:
    """Whether it is a branch or a loop that runs inside a segment."""
    return any(isinstance(subgraph, PlanGraph) for subgraph in node.subgraphs)


def fits_a_segment(node: Node) -> bool:
    values = (*node.operands, *node.outputs)
    is_dense = all(is_sized(value.type) and value.dtype != STRING for value in values)
    return is_dense and not node.late_attrs and (is_prepared(node) or not node.subgraphs)


class NativeLoops:
    def __init__(self, graph: PlanGraph) -> None:
        self._graph, self.lists = graph, DenseLists(graph)
        self.depth = 0  # how many loops and branches are being prepared

    def prepare(self, node: Node, operands: Sequence[Value], inline: Inline) -> list[Value] | None:
        """Return the results of a loop, or of a branch in one. Without them, a run plans it as it enters."""
        if self.depth >= _DEEPEST or (node.op.name == "cond" and not self.depth):
            return None
        try:
            with self._graph.attempt():
                return (
                    self._branch(node, operands, inline)
                    if node.op.name == "cond"
                    else self._loop(node, operands, inline)
                )
        except (NotKnownYet, Error):
            return None

    def _loop(self, node: Node, operands: Sequence[Value], inline: Inline) -> list[Value]:
        initial, captured = list(operands[: len(node.outputs)]), operands[len(node.outputs) :]
        if node.attrs["condition"].has_effects:
            raise NotKnownYet
        (enters,) = inline(node.attrs["condition"], operands)
        _require(enters.type.without_values() == TensorType(BOOL, ()))
        try:
            with self._graph.attempt():
                body, captures = self._turn(node, initial, captured, inline)
        except _BlankListsFoundError as found:
            for place, rows in found.args[0].items():
                dense = self.lists.known[initial[place]]
                initial[place] = self.lists.with_rows(dense, self.lists.zeros(dense, rows.type.sizes[1:]))
            body, captures = self._turn(node, initial, captured, inline)
        condition = self._graph.sibling()
        condition.inputs = [condition.new_input(value.type) for value in body.inputs]
        condition.outputs = condition.inputs[:1]
        state = [enters, *self._tensors(initial)]
        types = [value.type.without_values() for value in state]
        _, *results = self._graph.emit(node.op, [*state, *captures], {"condition": condition, "body": body}, types)
        return self._holding(initial, results)

    def _turn(
        self, node: Node, initial: Sequence[Value], captured: Sequence[Value], inline: Inline
    ) -> tuple[PlanGraph, list[Value]]:
        graph = self._graph
        with self._block() as live_nodes:
            start = len(graph.nodes)
            variables = [graph.new_input(x.type.without_values()) for x in self._tensors(initial)]
            state = self._holding(initial, variables)
            self._note_bounds(inline(node.attrs["condition"], [*state, *captured])[0], set(variables))
            after = inline(node.attrs["body"], [*state, *captured])
            pairs = [(self._tensor(a), self._tensor(b)) for a, b in zip(state, after, strict=True)]
            if filled := {at: new for at, (old, new) in enumerate(pairs) if old is None and new is not None}:
                raise _BlankListsFoundError(filled)
            for old, new in zip(state, after, strict=True):
                _require(self._keeps(old, new))
            results = [*inline(node.attrs["condition"], [*after, *captured]), *self._tensors(after)]
            hoister = Hoister(graph, start, variables, self.lists.reads)
            results = hoister.batched(live_nodes(results, variables), results)
            nodes = [each for each in live_nodes(results, variables) if hoister.varies(each.outputs[0])]
        taken = [graph.new_input(TensorType(BOOL, ())), *variables]
        captures = _read_from_outside(nodes, [*taken, *results], taken)
        return _subgraph(graph, nodes, [*taken, *captures], results), captures

    def _branch(self, node: Node, operands: Sequence[Value], inline: Inline) -> list[Value]:
        _require(operands[0].type.without_values() == TensorType(BOOL, ()))
        blocks = {}
        for name in "then_branch", "else_branch":
            with self._block() as live_nodes:
                results = inline(node.attrs[name], operands[1:])
                blocks[name] = live_nodes(results, ()), results
        types, others = ([value.type.without_values() for value in results] for _, results in blocks.values())
        _require(types == others and all(is_sized(type_) and type_.dtype != STRING for type_ in types))
        captures = list(
            dict.fromkeys(x for nodes, results in blocks.values() for x in _read_from_outside(nodes, results, ()))
        )
        attrs = {name: _subgraph(self._graph, nodes, captures, results) for name, (nodes, results) in blocks.items()}
        return list(self._graph.emit(node.op, [operands[0], *captures], attrs, types))

    @contextmanager
    def _block(self) -> Iterator[Callable[[Sequence[Value], Sequence[Value]], list[Node]]]:
        """Give the function that returns the block's nodes that some results need, and takes its effects with them."""
        graph = self._graph
        start, earlier_effects = len(graph.nodes), len(graph.effects)

        def live_nodes(results: Sequence[Value], variables: Sequence[Value]) -> list[Node]:
            live = {*graph.effects[earlier_effects:], *(value.node for value in results)}
            del graph.effects[earlier_effects:]
            for node in reversed(graph.nodes[start:]):
                if node in live:
                    live.update(value.node for value in node.operands)
            live.difference_update(value.node for value in variables)
            nodes = [node for node in graph.nodes[start:] if node in live and (node.operands or node.op.effect)]
            _require(all(map(fits_a_segment, nodes)))
            return nodes

        self.depth += 1
        try:
            with graph.apart():
                yield live_nodes
        finally:
            self.depth -= 1

    def _tensor(self, value: Value) -> Value | None:
        """Return the tensor that holds a carried value. A list with no element set has none."""
        if value in self.lists.known:
            return self.lists.known[value].rows
        _require(is_sized(value.type) and value.dtype != STRING)
        return value

    def _tensors(self, values: Sequence[Value]) -> list[Value]:
        return [tensor for tensor in map(self._tensor, values) if tensor is not None]

    def _holding(self, like: Sequence[Value], tensors: Sequence[Value]) -> list[Value]:
        """Return the carried values with other tensors in place of their own."""
        given, values = iter(tensors), []
        for value in like:
            if self._tensor(value) is not None:
                dense = self.lists.known.get(value)
                value = next(given) if dense is None else self.lists.with_rows(dense, next(given))
            values.append(value)
        return values

    def _keeps(self, old: Value, new: Value) -> bool:
        """Whether a turn keeps a value's type. It may set one row of a list, as more could not be done in place."""
        if old.type.is_list and new is not old:
            setter = producer(self._tensor(new), "set_row")
            return setter is not None and setter.input(0) is self._tensor(old)
        return old.type.without_values() == new.type.without_values()

    def _note_bounds(self, holds: Value, variables: set[Value]) -> None:
        if (both := producer(holds, "logical_and")) is not None:
            for part in both.operands:
                self._note_bounds(part, variables)
        elif (less := producer(holds, "less")) is not None:
            index, bound = less.input(0), size_of(less.input(1))
            if bound is not None and index in variables:
                self.lists.bounds[index] = bound


def _require(holds: bool) -> None:
    if not holds:
        raise NotKnownYet


def _read_from_outside(nodes: Sequence[Node], results: Sequence[Value], own: Sequence[Value]) -> list[Value]:
    inside = {*nodes, *(value.node for value in own)}
    read = dict.fromkeys([*(value for node in nodes for value in node.operands), *results])
    return [value for value in read if value.node not in inside and constant_of(value) is None]


def _subgraph(parent: PlanGraph, nodes: Sequence[Node], inputs: Sequence[Value], results: Sequence[Value]) -> PlanGraph:
    graph = parent.sibling()
    copies = {value: graph.new_input(value.type.without_values()) for value in inputs}
    graph.inputs = list(copies.values())
    for value in (*results, *(value for node in nodes for value in node.operands)):
        if (constant := constant_of(value)) is not None:
            copies[value] = graph.as_constant(constant)
    copy_nodes(nodes, graph, copies, emit_as_it_is)
    graph.outputs = [copies[value] for value in results]
    return graph
