"""Turns symbolic sizes into nodes that read them off tensors, so that a run needs no table of symbols."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from opgraph.dtypes import INT64
from opgraph.errors import Error
from opgraph.graph.value import Value
from opgraph.shape_inference.sizes import Expression, Size, Symbol, as_symbol, evaluate

if TYPE_CHECKING:
    from opgraph.graph.graph import Graph


def is_late(given: Any) -> bool:
    """Whether an attribute holds a symbolic size or a Value."""
    return any(map(is_late, given)) if isinstance(given, (tuple, list)) else isinstance(given, (Expression, Value))


def size_value(graph: Graph, given: Any, near: Sequence[Value] = ()) -> Value:
    """Return an int64 Value for a size or a nested sequence of them. Sizes are read off `near` where they can be."""
    if not is_late(given):
        return graph.constant(given, INT64)
    if isinstance(given, tuple | list):
        parts = [graph.size_value(entry, near) for entry in given]
        return graph.apply("stack", [parts])
    if isinstance(given, Value):
        if given.dtype is not None and given.dtype.kind not in "iu":
            raise Error(f"{given.name} cannot be a size, as it is {given.type}")
        return graph.apply("cast", [given], {"dtype": INT64})
    for value in near:
        if given in (value.shape or ()):
            return _axis_size(graph, value, value.type.sizes.index(given))
    return _computed(graph, given, near)


def _axis_size(graph: Graph, value: Value, axis: int) -> Value:
    return graph.apply("shape_of", [value])[axis]


def _computed(graph: Graph, size: Size, near: Sequence[Value]) -> Value:
    nearby = {as_symbol(each): (value, axis) for value in near for axis, each in enumerate(value.shape or ())}

    def read(symbol: Symbol) -> Value:
        source = nearby.get(symbol) or graph.source_of(symbol)
        if source is None:
            raise Error(f"no tensor of this graph has an axis of size {symbol.name}, so a run could not tell it")
        return _axis_size(graph, *source)

    def combined(op: str, first: Any, *others: Any) -> Any:
        for other in others:
            if op == "broadcast":
                first = graph.apply("where", [graph.apply("equal", [first, 1]), other, first])
            else:
                first = graph.apply(op, [first, other])
        return first

    ops = {"//": "floor_divide", "min": "minimum", "max": "maximum", "broadcast": "broadcast"}
    value: Value = evaluate(size, read, {name: lambda *args, op=op: combined(op, *args) for name, op in ops.items()})
    return value
