"""A box for each node through which data flows. Weights, and nodes that only pass a value on, are left out."""

from collections import Counter
from collections.abc import Sequence

from opgraph.drawing.boxes import Arrow, Box, end_box
from opgraph.drawing.text import short_name, shown_type
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value


def graph_boxes(outputs: Sequence[Value]) -> list[Box]:
    tracer = _Tracer()
    tracer.add(needed_nodes(outputs))
    return tracer.boxes + [end_box(short_name(value), "output", tracer.arrows([value])) for value in outputs]


class _Tracer:
    def __init__(self) -> None:
        self.boxes: list[Box] = []
        self._sources: dict[Value, Box] = {}  # a value that depends on no input has none

    def arrows(self, values: Sequence[Value]) -> list[Arrow]:
        return [Arrow(self._sources[value], shown_type(value.type)) for value in values if value in self._sources]

    def add(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if box := self._box(node):
                self._sources |= dict.fromkeys(node.outputs, box)

    def _box(self, node: Node) -> Box | None:
        op, arrows = node.op.name, self.arrows(node.operands)
        if op == "identity":
            return arrows[0].source if arrows else None
        if op in ("input", "with_default"):
            box = end_box(short_name(node.outputs[0]), "input" if op == "input" else "optional input", arrows)
        elif op == "untranslated":
            box = Box(node.name, Counter([node.attrs["source_op"]]), arrows, "fault", "cannot run")
        elif node.subgraphs:
            box = Box(node.name, Counter([op]), self._through_subgraphs(node), "control")
        elif arrows or node.op.effect:
            box = Box(node.name, Counter([op]), arrows)
        else:
            return None
        self.boxes.append(box)
        return box

    def _through_subgraphs(self, node: Node) -> list[Arrow]:
        """Draw the branches or the loop in line, and return the arrows from their ends."""
        predicates = int(node.op.name == "cond")
        arrows = self.arrows(node.operands[:predicates])
        for subgraph in node.subgraphs:
            pairs = zip(subgraph.inputs, node.operands[predicates:], strict=True)
            self._sources |= {inner: self._sources[outer] for inner, outer in pairs if outer in self._sources}
            self.add(subgraph.running_nodes())
            arrows += self.arrows(subgraph.outputs)
        return arrows
