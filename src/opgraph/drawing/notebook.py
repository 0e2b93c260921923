"""How a graph shows itself in a notebook."""

from opgraph.drawing.dot import can_render, render, to_dot
from opgraph.drawing.folding import folded
from opgraph.drawing.graph_boxes import graph_boxes
from opgraph.drawing.text import printable, shown_type
from opgraph.graph.graph import Graph

_MOST_BOXES = 500  # `dot` can take minutes over more


def mime_bundle(graph: Graph) -> dict[str, str]:
    """Return text, and a picture too where Graphviz is installed."""
    ends = [("input", value) for value in graph.inputs] + [("output", value) for value in graph.outputs]
    lines = [repr(graph), *(f"  {role} {printable(value.name)}: {shown_type(value.type)}" for role, value in ends)]
    bundle = {"text/plain": "\n".join(lines)}
    if can_render() and 0 < len(boxes := folded(graph_boxes(graph.outputs))) <= _MOST_BOXES:
        bundle["image/svg+xml"] = render(to_dot(boxes), "svg").decode()
    return bundle
