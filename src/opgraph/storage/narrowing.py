"""Applies `shapes=` and `constants=` to a graph that is already built.

Its nodes may have been chosen for the sizes and the pinned values that it had. So an open size can be fixed or
named, and a fixed one cannot be changed.
"""

from collections.abc import Mapping
from typing import Any

from opgraph.errors import Error
from opgraph.graph.graph import Graph
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Value
from opgraph.importers.overrides import Overrides
from opgraph.shape_inference.sizes import Shape, Size, as_symbol, equal
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.storage.decoding import NO_LIMITS, Decoder
from opgraph.storage.encoding import Encoded, Record, encode, reference

_ADVICE = "To change that, load the GraphDef that it came from, or build it again"


def narrowed(graph: Graph, shapes: Mapping[str, Any], constants: Mapping[str, Any]) -> Graph:
    """Return a copy of the graph, with every type inferred again."""
    encoded = encode(graph)
    if constants:  # a node whose result is fixed would else count as an output, as nothing reads it
        encoded.document["outputs"] = list(map(reference, graph.outputs))
    narrower = _Narrower(graph, encoded, shapes, constants)
    try:
        result = narrower.graph(encoded.document)
    except ValueError as error:
        raise Error(f"the constants change a size that the saved graph was made for: {error}. {_ADVICE}") from None
    narrower.overrides.refuse_unused(result, ())
    if constants:
        needed = set(needed_nodes(result.outputs))
        result.inputs = [value for value in result.inputs if value.node.op.name == "input" and value.node in needed]
    return result


class _Narrower(Decoder):
    def __init__(self, graph: Graph, encoded: Encoded, shapes: Mapping[str, Any], constants: Mapping[str, Any]) -> None:
        super().__init__(encoded.tensors, NO_LIMITS)
        self.overrides = Overrides(shapes, constants)
        for value in map(graph.__getitem__, constants):
            if reader := graph.pinned.get(value):
                raise Error(f'constants: the saved graph has {value.name} built into the node "{reader}". {_ADVICE}')
        self._shapes: dict[str, Shape] = {}
        # Inputs may share a size, so all are read before any is built.
        for node, saved in zip(graph.nodes, encoded.document["nodes"], strict=True):
            if node.op.name in ("input", "with_default"):
                (value,) = node.outputs
                stem, _, index = value.name.rpartition(":")
                declared: Any = value.dtype, None
                if (shape := self.overrides.input_type(stem, int(index), declared).shape) is not None:
                    self._define_sizes(value, saved["results"][0]["shape"], shape)
                    self._shapes[value.name] = shape

    def adjusted(self, graph: Graph, saved: Record, attrs: dict[str, Any]) -> dict[str, Any]:
        if graph.parent is not None or saved["op"] not in ("input", "with_default"):
            return attrs
        name, declared = saved["results"][0]["name"], attrs["type"]
        if (given := self._shapes.get(name)) is None:
            return attrs
        if declared.shape is not None:
            if any(equal(a, b) is False for a, b in zip(given, declared.shape, strict=True)):
                raise Error(f"shapes: the other inputs make {name} {declared}, so it cannot be {list(given)}")
            given = tuple(a if isinstance(a, int) else b for a, b in zip(given, declared.shape, strict=True))
        return attrs | {"type": TensorType(declared.dtype, given)}

    def standing_for(self, value: Value, name: str) -> Value:
        if value.graph.parent is not None or value.type.is_list:
            return value
        if (fixed := self.overrides.fixed(name, value)) is not value:
            value.name = f"{name}#replaced"
        return fixed

    def _define_sizes(self, value: Value, saved: list[Any] | None, given: Shape) -> None:
        if saved is None:
            return
        fits = len(saved) == len(given)
        for old, new in zip(saved, given, strict=False):
            if isinstance(old, int):
                fits = fits and old == new
            elif isinstance(old, str) and not _is_nameless(new) and (first := self.types.define(old, new)) != new:
                raise Error(f"shapes: the saved graph has one size, {old}, where these have {first} and {new}")
        if not fits:
            wanted = TensorType(value.dtype, given)
            raise Error(f"shapes: the saved graph was made for {value.name} as {value.type}, not {wanted}. {_ADVICE}")


def _is_nameless(size: Size) -> bool:
    return (symbol := as_symbol(size)) is not None and not symbol.name.isidentifier()
