"""The exporter's one way into the optimiser."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from opgraph.exporters.onnx.tensor import Operand
from opgraph.graph.value import Node, Value


class Simplified(NamedTuple):
    nodes: Sequence[Node]
    given: Mapping[Value, Operand]
    outputs: Sequence[Value]


def simplified(nodes: Sequence[Node], given: Mapping[Value, Operand], outputs: Sequence[Value]) -> Simplified:
    """Return nodes that compute the same outputs from the same operands."""
    return Simplified(nodes, given, outputs)
