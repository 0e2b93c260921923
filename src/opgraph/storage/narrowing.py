"""Applies `shapes=` and `constants=` to a graph that is already built.

Its nodes may have been chosen for the sizes and the pinned values that it had. So an open size can be fixed or
named, and a fixed one cannot be changed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from opgraph.errors import Error, RuleError
from opgraph.graph.copying import GraphCopier, Inputs, clone
from opgraph.graph.graph import Graph
from opgraph.graph.roles import needed_with_updates
from opgraph.graph.value import Node, Value
from opgraph.importers.overrides import Overrides
from opgraph.registry.table import find_op
from opgraph.shape_inference.sizes import Shape, Size, as_symbol, equal, substitute
from opgraph.shape_inference.tensor_type import TensorType

_ADVICE = "To change that, load the file that it came from, or build it again"
_FED = ("input", "with_default")


def narrowed(graph: Graph, shapes: Mapping[str, Any], constants: Mapping[str, Any]) -> Graph:
    """Return a copy of the graph, with the types that follow from the shapes and constants."""
    for value in map(graph.__getitem__, constants):
        if reader := graph.pinned.get(value):
            raise Error(f'constants: the saved graph has {value.name} built into the node "{reader}". {_ADVICE}')
    overrides = Overrides(shapes, constants)
    result = _Narrower(graph, overrides).copy(graph)
    overrides.refuse_unused(result, ())
    if constants:
        needed = set(needed_with_updates(result, result.outputs))
        result.inputs = [value for value in result.inputs if value.node.op.name == "input" and value.node in needed]
    return result


class _Narrower(GraphCopier):
    def __init__(self, graph: Graph, overrides: Overrides) -> None:
        super().__init__()
        self._overrides = overrides
        self._shapes: dict[Node, Shape] = {}
        self._sizes: dict[str, Size] = {}  # what each of the graph's symbols has become
        # Inputs may share a size, so all are read before any is built.
        for node in graph.nodes:
            if node.op.name in _FED:
                (value,) = node.outputs
                stem, _, index = value.name.rpartition(":")
                declared: Any = value.dtype, None
                if (shape := overrides.input_type(stem, int(index), declared).shape) is not None:
                    self._define_sizes(value, shape)
                    self._shapes[node] = shape

    def emit(self, target: Graph, node: Node, inputs: Inputs, attrs: dict[str, Any]) -> Sequence[Value]:
        results = self._checked(target, node, inputs, attrs)
        for old, new in zip(node.outputs, results, strict=True):
            for was, now in zip(old.shape or (), new.shape or (), strict=False):
                if symbol := as_symbol(was):
                    self._sizes.setdefault(symbol.name, now)
        if target.parent is not None:
            return results
        fixed = []
        for old, new in zip(node.outputs, results, strict=True):
            fixed.append(new if new.type.is_list else self._overrides.fixed(old.name, new))
            if fixed[-1] is not new:
                new.name = f"{old.name}#replaced"
        return fixed

    def _checked(self, target: Graph, node: Node, inputs: Inputs, attrs: dict[str, Any]) -> Sequence[Value]:
        """A node that breaks a rule is kept as an untranslated one, since no run may ever reach it."""
        if node.op.name in _FED:
            declared = self._declared(node)
            return clone(target, node, inputs, attrs | {"type": declared}, [declared])
        try:
            return super().emit(target, node, inputs, attrs)
        except RuleError as error:
            types = [value.type.without_shape() for value in node.outputs]
            operands = [self.copies[value] for value in node.operands]
            attrs = {"source_op": node.op.name, "reason": str(error), "types": types}
            return target.append(find_op("untranslated"), node.name, operands, attrs, types)

    def _declared(self, node: Node) -> TensorType:
        (value,) = node.outputs
        declared = value.type
        if declared.shape is not None:
            declared = replace(declared, shape=tuple(substitute(size, self._sizes) for size in declared.shape))
        if (given := self._shapes.get(node)) is None:
            return declared
        if declared.shape is not None:
            if any(equal(a, b) is False for a, b in zip(given, declared.shape, strict=True)):
                raise Error(f"shapes: the other inputs make {value.name} {declared}, so it cannot be {list(given)}")
            given = tuple(a if isinstance(a, int) else b for a, b in zip(given, declared.shape, strict=True))
        return TensorType(declared.dtype, given)

    def _define_sizes(self, value: Value, given: Shape) -> None:
        if value.shape is None:
            return
        fits = len(value.shape) == len(given)
        for old, new in zip(value.shape, given, strict=False):
            if isinstance(old, int):
                fits = fits and old == new
            elif (symbol := as_symbol(old)) and not _is_nameless(new):
                first = self._sizes.setdefault(symbol.name, new)
                if first != new:
                    raise Error(f"shapes: the saved graph has one size, {old}, where these have {first} and {new}")
        if not fits:
            wanted = TensorType(value.dtype, given)
            raise Error(f"shapes: the saved graph was made for {value.name} as {value.type}, not {wanted}. {_ADVICE}")


def _is_nameless(size: Size) -> bool:
    return (symbol := as_symbol(size)) is not None and not symbol.name.isidentifier()
