"""Expands an op on the exporter's tensors, whose sizes may be free."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from opgraph.dtypes import INT64
from opgraph.errors import Error, RuleError
from opgraph.exporters.onnx.builder import Builder
from opgraph.exporters.onnx.simplifying import Simplified
from opgraph.exporters.onnx.tensor import Operand, Tensor
from opgraph.graph.graph import Graph
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Value
from opgraph.registry import dispatch
from opgraph.registry.schema import Op
from opgraph.shape_inference.sizes import symbol, symbols_in
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import Comparison, NotKnownYet, Truth, refereed_by


class _NoGuessing:
    """A user's expansion is promised numbers, and would take `size == 1` for false where it is only not known."""

    def decide(self, comparison: Comparison) -> Truth:
        raise NotKnownYet

    def give_up(self) -> None:
        pass


class _Expansion(Graph):
    def call(self, *args: Any, **kwargs: Any) -> tuple[Value, ...]:
        with refereed_by(None):  # inference can leave a comparison open
            return super().call(*args, **kwargs)


def expansion_of(builder: Builder, op: Op, inputs: Sequence[Tensor | None], attrs: Mapping[str, Any]) -> Simplified:
    """Return the nodes of an op's expansion. Raise NotKnownYet if it needs more than is known of the sizes."""
    if any(isinstance(value, Tensor) for value in attrs.values()):
        raise NotKnownYet
    graph, tensors = _Expansion(), [x for x in inputs if x is not None]
    values = [None if x is None else graph.typed_input(x.type) for x in inputs]
    given: dict[Value, Operand] = dict(zip(graph.inputs, tensors, strict=True))
    # A graph reads each size off a tensor. These reads are never written, as their types tell their values.
    symbols = symbols_in((*attrs.values(), *(x.type.shape for x in tensors)))
    for each in symbols:
        source = graph.typed_input(TensorType(INT64, (symbol(each.name, signed=each.signed),)))
        given[source] = builder.tensor(source.type)
    try:
        with graph.labelled(builder.label), nullcontext() if op.file is None else refereed_by(_NoGuessing()):
            returned = dispatch.expansion(op)(*values, **attrs)
    except (Error, TypeError) as error:
        if isinstance(error, RuleError) or (not symbols and all(x.type.is_concrete for x in tensors)):
            raise
        raise NotKnownYet from error  # it was written for numbers
    outputs = list(returned) if isinstance(returned, tuple | list) else [returned]
    return Simplified(needed_nodes(outputs, given), given, outputs)
