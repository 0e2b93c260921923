"""A session's nodes, seen as the TensorFlow nodes from which they were translated."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from opgraph.dtypes import COMPLEX, STRING
from opgraph.graph.graph import Graph
from opgraph.graph.value import Node, Value
from opgraph.registry.schema import Op
from opgraph.registry.table import find_op
from opgraph.shape_inference.tensor_type import TensorType

_NEVER_CONSTANT = ("input", "parameter", "with_default")
_KEEP_A_NUMBER = ("identity", "stop_gradient", "broadcast_to", "reshape", "cast")


class Call(NamedTuple):
    """One TensorFlow node."""

    parts: list[Node]  # what it was translated into, in running order
    inputs: list[Value]  # what those read from other nodes

    @property
    def op(self) -> str:
        return self.parts[-1].source_op

    @property
    def result(self) -> Value:
        return self.parts[-1].outputs[0]


class View:
    """Takes the nodes in running order. `nodes` are those so far, with each replacement before the node it replaces."""

    def __init__(self, nodes: Sequence[Node], outputs: Sequence[Value], fed: Collection[Value]) -> None:
        self.nodes: list[Node] = []
        self._outputs, self._fed = set(outputs), fed
        self._readers: dict[Value, set[str]] = defaultdict(set)
        for node in nodes:
            for value in node.operands:
                self._readers[value].add(node.name)
        self._constants: set[Value] = set()
        self._copied: dict[Value, Value] = {}  # for a value that only hands another on, that other
        self._scratch = Graph()

    def keep(self, node: Node) -> None:
        self.nodes.append(node)
        if node.op.name not in _NEVER_CONSTANT and not node.has_effect and all(map(self.is_constant, node.operands)):
            self._constants.update(value for value in node.outputs if value not in self._fed)
        if (source := _handed_on(node)) is not None:
            self._copied[node.outputs[0]] = source

    def substitute(self, node: Node, value: Value) -> None:
        self.keep(replace(node, op=find_op("identity"), inputs=(value,), attrs={}))

    def add(self, like: Call, source_op: str, op: str, *inputs: Value, **attrs: Any) -> Value:
        """Add a node that does part of a call's work, and gives its dtype."""
        return self._append(like.parts[-1].name, source_op, find_op(op), inputs, attrs, [like.result])[0]

    def repeat(self, call: Call, changes: dict[Value, Value]) -> Value:
        """Add the call again, with some of its inputs changed."""
        copies = dict(changes)
        for node in call.parts:
            inputs = [None if value is None else copies.get(value, value) for value in node.inputs]
            attrs = {**node.attrs, **{key: copies.get(value, value) for key, value in node.late_attrs.items()}}
            results = self._append(node.name, node.source_op, node.op, inputs, attrs, node.outputs)
            copies.update(zip(node.outputs, results, strict=True))
        return copies[call.result]

    def call(self, node: Node) -> Call | None:
        """Return the call that ends in a node, unless it was not imported, or a result of one of its parts is fed."""
        if not node.source_op:
            return None
        parts, pending = {node}, [node]
        while pending:
            for value in pending.pop().operands:
                if value.node.name == node.name and not value.node.source_op and value.node not in parts:
                    parts.add(value.node)
                    pending.append(value.node)
        if any(value in self._fed for part in parts for value in part.outputs):
            return None
        ordered = sorted(parts, key=lambda part: part.position)
        inputs = [value for part in ordered for value in part.operands if value.node not in parts]
        # The rewrites are of real arithmetic, and expect each input of a node once.
        is_real = not node.subgraphs and not any(value.dtype in (STRING, *COMPLEX) for value in inputs)
        return Call(ordered, inputs) if is_real else None

    def producer(self, value: Value, ops: Collection[str], *, unshared: bool = False) -> Call | None:
        """Return the call of one of these ops that gives a value, past any copies.

        unshared: only if its result has one reader, and is not fetched.
        """
        while value not in self._fed:
            if unshared and (len(self._readers[value]) > 1 or value in self._outputs):
                break
            if value not in self._copied:
                return self.call(value.node) if value.node.source_op in ops and not self.is_constant(value) else None
            value = self._copied[value]
        return None

    def is_fetched(self, call: Call) -> bool:
        """Whether the session asks for the node itself, which the result of a function or a branch never does."""
        return call.result in self._outputs and call.result.name == f"{call.parts[-1].name}:0"

    def is_constant(self, value: Value) -> bool:
        return value in self._constants

    def is_filled_with(self, value: Value, number: float) -> bool:
        while value not in self._fed and value.node.op.name in _KEEP_A_NUMBER:
            if value.node.op.name == "cast" and number % 1:
                return False
            value = value.node.input(0)
        if value in self._fed or value.node.op.name != "constant":
            return False
        array = value.node.attrs["array"]
        return bool(array.size and array.flat[0] == number and array.min() == array.max())

    def _append(
        self,
        name: str,
        source_op: str,
        op: Op,
        inputs: Sequence[Value | None],
        attrs: dict[str, Any],
        like: Sequence[Value],
    ) -> tuple[Value, ...]:
        # A plan infers the shapes.
        results = self._scratch.append(op, name, inputs, attrs, [TensorType(value.dtype, None) for value in like])
        results[0].node.source_op = source_op
        self.keep(results[0].node)
        return results


def _handed_on(node: Node) -> Value | None:
    """Return the input that a node leaves as it is. Grappler drops such nodes before it looks for patterns."""
    is_idle_cast = (
        node.op.name == "cast" and node.input(0).dtype is not None and node.input(0).dtype == node.attrs["dtype"]
    )
    return node.input(0) if is_idle_cast or node.op.name in ("identity", "stop_gradient") else None
