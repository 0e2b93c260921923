"""Adds ONNX nodes and initialisers, each once."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from opgraph.dtypes import STRING, DType
from opgraph.exporters.onnx.nodes import Body, OnnxNode
from opgraph.exporters.onnx.signatures import element_type, signature_of
from opgraph.exporters.onnx.sizes import Sizes
from opgraph.exporters.onnx.tensor import Tensor, Wire, inverse
from opgraph.graph.literals import as_array
from opgraph.shape_inference.sizes import Expression
from opgraph.shape_inference.tensor_type import TensorType

if TYPE_CHECKING:
    from opgraph.exporters.onnx.translator import Translator

_COMPARED_BY_CONTENT = 1024  # elements

Scope = tuple[list[OnnxNode], ChainMap[Hashable, list[Tensor]], Sizes]


class Builder:
    def __init__(self) -> None:
        self.label = ""  # the name of the node that is being written
        self.sizes = Sizes(self)
        self.nodes: list[OnnxNode] = []  # those of the open body
        self._added: ChainMap[Hashable, list[Tensor]] = ChainMap()
        self._initialisers: dict[Hashable, Wire] = {}

    def tensor(self, type_: TensorType, wire: Wire | None = None) -> Tensor:
        """Return a tensor on a new wire, which the caller connects."""
        return Tensor(cast("Translator", self), wire or Wire(self.label), type_)

    def constant(self, values: Any, dtype: DType | None = None) -> Tensor:
        array = as_array(values, dtype)
        by_content = array.size <= _COMPARED_BY_CONTENT and array.dtype != STRING
        key = (array.dtype, array.shape, array.tobytes() if by_content else (array.ctypes.data, array.strides))
        wire = self._initialisers.setdefault(key, Wire(self.label, array))
        return self.tensor(TensorType.of(array, with_values=True), wire)

    def node(
        self, op_type: str, *inputs: Any, results: int = 1, result_dtype: DType | None = None, **attrs: Any
    ) -> list[Tensor]:
        """Add a node, whose results have no shape yet. An input may be a number, a size or a sequence of sizes.

        result_dtype: that of the results, where the inputs do not tell it.
        """
        signature = signature_of(op_type)
        dtypes = {signature.variable(at): x.dtype for at, x in enumerate(inputs) if isinstance(x, Tensor)}
        tensors = [
            None if x is None else self.plain(self.as_tensor(x, dtypes.get(signature.variable(at))))
            for at, x in enumerate(inputs)
        ]
        wires = [None if x is None else x.wire for x in tensors]
        attrs = {name: value for name, value in attrs.items() if value is not None}
        key = (op_type, results, *wires, *((name, _hashable(value)) for name, value in attrs.items()))
        if key not in self._added or op_type.startswith("Random"):
            types = [None if x is None else x.type for x in tensors]
            self._added[key] = [self.tensor(signature.result(types, place, result_dtype)) for place in range(results)]
            self.nodes.append(OnnxNode(op_type, self.label, wires, [x.wire for x in self._added[key]], attrs))
        return self._added[key]

    def nest(
        self, op_type: str, inputs: Sequence[Tensor | None], types: Sequence[TensorType], **attrs: Any
    ) -> list[Tensor]:
        """Add a node that owns bodies."""
        results = [self.tensor(type_) for type_ in types]
        wires = [None if x is None else self.plain(x).wire for x in inputs]
        self.nodes.append(node := OnnxNode(op_type, self.label, wires, [x.wire for x in results], attrs))
        node.has_effect = any(inner.has_effect for body in node.bodies for inner in body.nodes)
        return results

    def refused(self, op: str, inputs: Sequence[Tensor], types: Sequence[TensorType], reason: str) -> list[Tensor]:
        """Return stand-ins, so that one error can list every node of this kind that the file turns out to need."""
        results = [self.tensor(type_) for type_ in types]
        self.nodes.append(OnnxNode(op, self.label, [x.wire for x in inputs], [x.wire for x in results], refusal=reason))
        return results

    def as_tensor(self, given: Any, dtype: DType | None = None) -> Tensor:
        """Return a tensor for an array, a number, a size or a sequence of sizes. The last three take `dtype`."""
        if isinstance(given, Tensor):
            return given
        if not isinstance(given, Expression | tuple | list):
            return self.constant(given, dtype)
        sizes = self.sizes.scalar(given) if isinstance(given, Expression) else self.sizes.vector(given)
        return sizes if dtype is None else self.converted(sizes, dtype)

    def converted(self, x: Tensor, dtype: DType) -> Tensor:
        if x.dtype == dtype:
            return x
        if x.array is not None and STRING not in (x.dtype, dtype):
            return self.constant(x.array.astype(dtype))
        (y,) = self.node("Cast", x.stored, to=element_type(dtype), result_dtype=dtype)
        return replace(y, type=TensorType(dtype, x.type.shape), order=x.order)

    def plain(self, x: Tensor) -> Tensor:
        """Return the tensor on a wire that has its axes in its own order."""
        if x.order is None:
            return x
        if x.wire.array is not None:
            with self.labelled(x.wire.name):
                return self.constant(x.array)
        moved = x.order if x.type.shape is None else [axis for axis in x.order if x.shape[axis] != 1]
        # A reshape copies nothing.
        if list(moved) == sorted(moved) and (shape := self.sizes.fixed_target(x.stored, x.shape)) is not None:
            (y,) = self.node("Reshape", x.stored, shape)
        else:
            (y,) = self.node("Transpose", x.stored, perm=inverse(x.order))
        return replace(y, type=x.type)

    def body(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Body:
        """Return the open body. Each of its results must come from a node of its own."""
        outputs = [self.plain(x) for x in outputs]
        unclaimed = {wire for node in self.nodes for wire in node.outputs}
        for place, x in enumerate(outputs):
            if x.wire not in unclaimed:
                outputs[place] = self.tensor(x.type)
                self.nodes.append(OnnxNode("Identity", self.label, [x.wire], [outputs[place].wire]))
            unclaimed.discard(x.wire)
        return Body(inputs, self.nodes, outputs)

    @contextmanager
    def scope(self, again: Scope | None = None) -> Iterator[Scope]:
        """Open a branch or the body of a loop, which sees all that was added before. Or open one again."""
        outer, inner = (self.nodes, self._added, self.sizes), again or ([], self._added.new_child(), self.sizes.inner())
        self.nodes, self._added, self.sizes = inner
        try:
            yield inner
        finally:
            self.nodes, self._added, self.sizes = outer

    @contextmanager
    def labelled(self, label: str) -> Iterator[None]:
        before, self.label = self.label, label or self.label
        try:
            yield
        finally:
            self.label = before


def _hashable(attr: Any) -> Hashable:
    if isinstance(attr, np.ndarray):
        return attr.dtype, attr.tobytes()
    return tuple(attr) if isinstance(attr, list) else attr
