"""The ONNX graph as plain objects, which can be pruned and named before any weight is copied."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opgraph.exporters.onnx.tensor import Tensor, Wire

OPSETS = {"": 20, "ai.onnx.ml": 3}  # by domain; 20 is the first with Gelu
IR_VERSION = 9  # that of the same release of ONNX


@dataclass(eq=False)
class OnnxNode:
    op_type: str
    name: str
    inputs: Sequence[Wire | None]
    outputs: Sequence[Wire]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    has_effect: bool = False
    refusal: str = ""  # if ONNX cannot say the node, why; `op_type` is then the name of our op

    @property
    def bodies(self) -> list["Body"]:
        return [value for value in self.attrs.values() if isinstance(value, Body)]


@dataclass(eq=False)
class Body:
    """The main graph, a branch or the body of a loop."""

    inputs: Sequence[Tensor]
    nodes: list[OnnxNode]
    outputs: Sequence[Tensor]

    def __post_init__(self) -> None:
        """Drop the nodes that nothing needs."""
        self.read = {tensor.wire for tensor in self.outputs}  # with those that inner bodies read
        kept = []
        for node in reversed(self.nodes):
            if node.has_effect or not self.read.isdisjoint(node.outputs):
                kept.append(node)
                self.read.update(filter(None, node.inputs), *(body.read for body in node.bodies))
        self.nodes = kept[::-1]


def every_node(nodes: Iterable[OnnxNode]) -> Iterator[OnnxNode]:
    for node in nodes:
        yield node
        for body in node.bodies:
            yield from every_node(body.nodes)
