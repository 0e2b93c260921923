"""Walks a graph and writes each node: as a constant, by its mapping, or by its expansion."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opgraph.dtypes import BFLOAT16, FLOAT32, INT32, INT64, Array, DType
from opgraph.errors import Error
from opgraph.exporters.onnx.builder import Builder
from opgraph.exporters.onnx.expanding import expansion_of
from opgraph.exporters.onnx.mapping import Unexportable, mapping_of
from opgraph.exporters.onnx.simplifying import Simplifier
from opgraph.exporters.onnx.tensor import Operand, Tensor, TensorList
from opgraph.graph.graph import Graph
from opgraph.graph.literals import literal_dtypes
from opgraph.graph.value import Node, Value
from opgraph.passes.plan_graph import is_sizes
from opgraph.registry import dispatch
from opgraph.registry.attributes import leaves
from opgraph.registry.calls import call_kernel
from opgraph.registry.inference import infer
from opgraph.registry.schema import Op, Port
from opgraph.registry.table import find_op
from opgraph.shape_inference.sizes import Expression, Shape, fresh, symbols_of
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import NotKnownYet

_MOST_ROUNDS = 32  # of simplifying; each costs time for all the nodes that are left
_FREE_GROWTH = 4096  # elements by which a constant may outgrow those that it is computed from
_WIDER: Mapping[DType, DType] = {
    **{np.dtype(name): INT32 for name in ("int8", "int16", "uint8", "uint16")},
    np.dtype("uint32"): INT64,
    BFLOAT16: FLOAT32,
}


class Translator(Builder):
    """`translator.Relu(x)` adds a node of ONNX, and `translator.relu(x)` writes one of opgraph's ops.

    Only the second checks its operands, gives its result a shape, and keeps the order of its operand's axes.
    """

    def __init__(self) -> None:
        super().__init__()
        self.expected: Sequence[TensorType] = ()  # the types of the results, as a mapping starts
        self._simplifier = Simplifier()

    def __getattr__(self, op: str) -> Callable[..., Tensor]:
        add = self.node if op[0].isupper() else self.apply
        return lambda *inputs, **attrs: add(op, *inputs, **attrs)[0]

    def apply(self, op_name: str, /, *inputs: Any, **attrs: Any) -> list[Any]:
        """Write one of opgraph's ops, on tensors or literals, and return all its results."""
        op = find_op(op_name)
        given = [*inputs, *[None] * (len(op.inputs) - len(inputs))]
        operands = [
            x if x is None or isinstance(x, TensorList) else self.as_tensor(x, dtype)
            for x, dtype in zip(given, literal_dtypes(op, given), strict=True)
        ]
        return self._written(op, operands, attrs)

    def inline(self, subgraph: Graph, operands: Sequence[Operand]) -> list[Operand]:
        return self.write(subgraph.running_nodes(), dict(zip(subgraph.inputs, operands, strict=True)), subgraph.outputs)

    def write(self, nodes: Sequence[Node], given: Mapping[Value, Operand], outputs: Sequence[Value]) -> list[Operand]:
        """Simplify and write the nodes, and return what stands for the outputs.

        The optimiser stops at a result whose sizes a run decides. Once that is written its sizes have symbols, so
        what follows waits for the next round.
        """
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            nodes, given, outputs = self._simplifier.simplified(nodes, given, outputs)
            found, waiting, awaited = dict(given), [], set[Value]()
            for node in nodes:
                if awaited.isdisjoint(node.operands):
                    self._write_node(node, found)
                    unsized = (value for value in node.outputs if value.shape is None and not value.type.is_list)
                    awaited.update(value for value in unsized if rounds_left and found[value].type.shape is not None)
                else:
                    waiting.append(node)
                    awaited.update(node.outputs)
            if not waiting:
                break
            nodes, given = waiting, found
        return [found[value] for value in outputs]

    def _write_node(self, node: Node, found: dict[Value, Operand]) -> None:
        inputs = [None if value is None else found[value] for value in node.inputs]
        attrs = {
            key: found[x] if isinstance(x, Value) else self._simplifier.restored(x) for key, x in node.attrs.items()
        }
        results: Sequence[Operand]
        with self.labelled(node.name):
            try:
                if is_sizes(first := node.outputs[0]):
                    results = [self._told_by(replace(first.type, values=self._simplifier.restored(first.type.values)))]
                else:
                    results = self._written(node.op, inputs, attrs)
            except Unexportable as finding:
                results = self._refused(node, [found[value] for value in node.operands], str(finding))
        for value, result in zip(node.outputs, results, strict=True):
            found.setdefault(value, result)

    def _refused(self, node: Node, operands: Sequence[Operand], reason: str) -> list[Operand]:
        types = [
            TensorType(value.dtype or FLOAT32, self._simplifier.restored(value.shape), is_list=value.type.is_list)
            for value in node.outputs
        ]
        parts = [part for x in operands for part in ((x.written, x.slots) if isinstance(x, TensorList) else (x,))]
        return [
            TensorList(x.type, x, self.sizes.typed(x, TensorType(INT64, (fresh(),))), None, growable=True)
            if x.type.is_list
            else self.sizes.typed(x, x.type)
            for x in self.refused(node.op.name, parts, types, reason)
        ]

    def _written(self, op: Op, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> list[Operand]:
        mapping = mapping_of(op)
        try:
            if op.structural and mapping is not None:  # it knows more of the types than inference does
                return _listed(mapping.function(self, *inputs, **attrs))
            attrs = {key: self._as_attr(value, _length(op, key, inputs)) for key, value in attrs.items()}
            late = {key: value for key, value in attrs.items() if isinstance(value, Tensor)}
            operand_types = [None if x is None else x.type for x in inputs]
            types, known = infer(op, operand_types, attrs | {key: x.type for key, x in late.items()}, self.label)
            attrs = {**known, **late}
            if all(self._is_told_by(type_) for type_ in types) and not op.effect:
                return [self._told_by(type_) for type_ in types]
            inputs = [self._with_rank(x, op.input_port(place), op, attrs) for place, x in enumerate(inputs)]
            results = self._folded(op, inputs, attrs, types) or self._mapped(op, inputs, attrs, types)
        except NotKnownYet:
            raise Unexportable("ONNX needs a rank, a size or an axis here that only a run can tell") from None
        return [self._typed(x, type_) for x, type_ in zip(results, types, strict=True)]

    def _as_attr(self, given: Any, length: int | None) -> Any:
        if not isinstance(given, Tensor):
            return given
        if length is not None and not given.type.is_concrete:  # a lone number stands for every axis
            given = self.broadcast_to(self.reshape(given, shape=-1), shape=[length])
        if given.array is not None:
            return given.array
        return self.sizes.elements(given) if given.type.can_track_values else self.converted(given, INT64)

    def _is_told_by(self, type_: TensorType) -> bool:
        """Whether a type says all that a tensor holds: nothing, or sizes that can be computed."""
        return (type_.is_concrete and 0 in type_.dims) or (type_.values is not None and self.sizes.knows(*type_.values))

    def _told_by(self, type_: TensorType) -> Tensor:
        sizes = type_.values or ()
        if not symbols_of(sizes):
            return self.constant(np.array(sizes, type_.dtype).reshape(type_.dims))
        x = self.as_tensor(sizes if type_.dims else sizes[0], type_.dtype)
        return replace(self.Reshape(x, type_.dims) if len(type_.dims) > 1 else x, type=type_)

    def _with_rank(self, x: Tensor | None, port: Port, op: Op, attrs: Mapping[str, Any]) -> Tensor | None:
        """Give an operand of unknown rank the one that the op's declaration demands, if it does."""
        if x is None or x.type.shape is not None or port.shape is None:
            return x
        runs = {f"*{attr.per}": len(value) for attr in op.attrs if isinstance(value := attrs.get(attr.name), tuple)}
        if any(token[0] == "*" and token not in runs for token in port.tokens):
            return x
        rank = sum(runs.get(token, 1) for token in port.tokens)
        return self.sizes.typed(x, TensorType(x.dtype, tuple(fresh() for _ in range(rank))))

    def _folded(
        self, op: Op, inputs: Sequence[Tensor | None], attrs: Mapping[str, Any], types: Sequence[TensorType]
    ) -> list[Tensor] | None:
        """Compute now what has only constant operands, whether ONNX could say it or not."""
        arrays: list[Array] = [x.array for x in inputs if x is not None and x.array is not None]
        is_late = any(isinstance(leaf, Expression | Tensor) for value in attrs.values() for leaf in leaves(value))
        if is_late or len(arrays) != sum(x is not None for x in inputs) or op.effect or "reference" not in op.kernels:
            return None
        largest = max(math.prod(type_.dims) if type_.is_concrete else 0 for type_ in types)
        if largest > sum(array.size for array in arrays) + _FREE_GROWTH and mapping_of(op) is not None:
            return None
        with contextlib.suppress(Error):  # it may lie in a branch that is never taken
            arguments = [None if x is None else x.array for x in inputs]
            results = call_kernel(dispatch.kernel(op, "reference"), op, self.label, arguments, attrs, types)
            return [self.constant(result) for result in results]
        return None

    def _mapped(
        self, op: Op, inputs: Sequence[Tensor | None], attrs: Mapping[str, Any], types: Sequence[TensorType]
    ) -> list[Tensor]:
        if any(attr.per and isinstance(attrs[attr.name], int | Expression) for attr in op.attrs):
            raise NotKnownYet  # one number for each of who knows how many axes
        if (mapping := mapping_of(op)) is not None:
            widened = [x if x is None else self.converted(x, _WIDER.get(x.dtype, x.dtype)) for x in inputs]
            self.expected = types
            if (results := mapping.function(self, *(widened if mapping.widens else inputs), **attrs)) is not None:
                return _listed(results)
        if op.expand is None:
            raise Unexportable("ONNX has no such op" if op.file is None else "it has no `expand`")
        return self._expanded(op, inputs, attrs)

    def _expanded(self, op: Op, inputs: Sequence[Tensor | None], attrs: Mapping[str, Any]) -> list[Any]:
        nodes, given, outputs = expansion_of(self, op, inputs, attrs)
        found = dict(given)
        for node in nodes:
            self._write_node(node, found)
        return [found[value] for value in outputs]

    def _typed(self, x: Tensor, type_: TensorType) -> Tensor:
        x = self.converted(x, type_.dtype or x.dtype)
        if x.wire.array is not None:
            return x
        return self.sizes.typed(x, replace(type_, dtype=x.dtype, shape=self._best(type_.shape, x.type.shape)))

    def _best(self, inferred: Shape | None, found: Shape | None) -> Shape | None:
        if inferred is None or found is None:
            return found if inferred is None else inferred
        return tuple(a if self.sizes.knows(a) else b for a, b in zip(inferred, found, strict=True))


def _length(op: Op, name: str, inputs: Sequence[Tensor | None]) -> int | None:
    """Return how many numbers a size attribute holds, if the declaration and the operands' ranks tell."""
    attr = op.attr[name]
    if attr.type == "int":
        return 1
    for port, x in zip(op.inputs, inputs, strict=False):
        runs = [token for token in port.tokens if token[0] == "*"]
        if attr.type == "ints" and runs == [f"*{attr.per}"] and x is not None and x.type.shape is not None:
            return x.rank - len(port.tokens) + 1
    return None


def _listed(returned: Any) -> list[Any]:
    return list(returned) if isinstance(returned, tuple | list) else [returned]
