"""The values that a translation must know at import."""

import numpy as np

from opgraph.dtypes import Array
from opgraph.errors import Error
from opgraph.graph.copying import copy_nodes
from opgraph.graph.graph import Graph
from opgraph.graph.value import Node, Value
from opgraph.importers.limits import LimitError
from opgraph.importers.ordering import sources_first
from opgraph.importers.untranslated import Untranslatable
from opgraph.kernels.constants import ConstantPool
from opgraph.options import Limits, Options
from opgraph.passes.plan_graph import PlanGraph, constant_of


class Constants:
    def __init__(self, root: Graph, limits: Limits) -> None:
        self._root, self._limits = root, limits
        self._bytes = 0
        self._folder = PlanGraph(ConstantPool(), Options(limits=limits))
        self._folded: dict[Value, Value] = {}
        self._shape_sources: set[Node] = set()
        self._is_constant: dict[Value, bool] = {}

    def count_bytes(self, count: int, name: str) -> None:
        """Note an array of the file that is about to be read, for the limit on them."""
        self._bytes += count
        if self._bytes > self._limits.constant_bytes:
            raise LimitError(f'with "{name}", constants take {self._bytes:,} bytes', self._limits, "constant_bytes")

    def evaluate(self, value: Value, reader: str) -> Array:
        """Fold a value, and pin all that it came from: a feed there would be ignored."""
        order = sources_first([value], self._unfolded_sources)
        for each in order:
            if each not in self._folded:
                self._folded[each] = self._fold(each, value)
        constant = constant_of(self._folded[value])
        if constant is None:
            raise Untranslatable(f"it needs a constant, and {value.node.name} is too large or irregular to fold")
        for each in order:
            self.pin(each, reader)
            if each.node.op.name == "shape_of":
                self._pin_sizes(each.node, reader)
        return constant.array()

    def known(self, value: Value, reader: str) -> Array | None:
        """Return a value's elements if no run is needed to tell them, and then pin it as `evaluate` does.

        A small integer tensor gives an array of objects, in which an element may be a symbolic size.
        """
        if value.type.values is not None:
            self.pin(value, reader)
            self._pin_sizes(value.node, reader)
            return np.array(value.type.values, dtype=object).reshape(value.type.dims)
        for each in sources_first([value], lambda each: [] if each in self._is_constant else _sources(each)):
            if each not in self._is_constant:
                is_foldable = not (each.node.op.structural or each.node.has_effect or each.node.op.name == "shape_of")
                self._is_constant[each] = each.node.op.name == "constant" or (
                    is_foldable and all(self._is_constant[source] for source in _sources(each))
                )
        try:
            return self.evaluate(value, reader) if self._is_constant[value] else None
        except Error:
            return None  # if it is a real fault, a run that needs the value reports it

    def pin(self, value: Value, reader: str) -> None:
        self._root.pinned.setdefault(value, reader)

    def _unfolded_sources(self, value: Value) -> list[Value]:
        return [] if value in self._root.pinned and value in self._folded else _sources(value)

    def _fold(self, value: Value, wanted: Value) -> Value:
        node, folder = value.node, self._folder
        if node.op.name == "input" and (sources := _sources(value)):
            return self._folded[sources[0]]
        if node.op.name == "shape_of" and node.input(0).type.is_concrete:
            return folder.constant(node.input(0).type.dims, value.dtype)
        if node.op.name in ("input", "untranslated", "shape_of") or node.has_effect or node.subgraphs:
            raise Untranslatable(f"it needs {wanted.node.name} as a constant, but that depends on {node.name}")
        copies = {each: self._folded[each] for each in node.operands}
        copy_nodes([node], folder, copies, lambda graph, node, inputs, attrs: graph.add(node.op, inputs, attrs))
        return copies[value]

    def _pin_sizes(self, node: Node, reader: str) -> None:
        """Pin the small integers from which a shape, or a value made of sizes, may have been inferred."""
        pending = node.operands
        while pending:
            value = pending.pop()
            if value.type.values is not None:
                self.pin(value, reader)
            if value.node not in self._shape_sources:
                self._shape_sources.add(value.node)
                pending += _sources(value) if value.node.op.name == "input" else value.node.operands


def _sources(value: Value) -> list[Value]:
    """Return the values whose elements decide this one's."""
    if value.node.op.name == "input":
        return [outer for outer, inner in value.graph.captures.items() if inner is value]
    return [] if value.node.op.name == "shape_of" else value.node.operands
