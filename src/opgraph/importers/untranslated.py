"""Nodes that have no counterpart here. They stay in the graph, and only a session that needs one refuses."""

from collections.abc import Sequence

from opgraph.errors import Error
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.registry.table import find_op
from opgraph.shape_inference.tensor_type import TensorType


class Untranslatable(Error):  # noqa: N818
    """Says why a node is left untranslated."""


def why_failed(error: Exception) -> str:
    """A translation trusts a node to have the inputs and attributes that its format demands."""
    return str(error) if isinstance(error, Error) else f"it is malformed ({error!r})"


def add_untranslated(
    graph: Graph, source_op: str, reason: str, inputs: Sequence[Value], types: Sequence[TensorType]
) -> Sequence[Value]:
    return graph.add(find_op("untranslated"), inputs, {"source_op": source_op, "reason": reason, "types": list(types)})
