"""Writes graphs as ONNX files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from opgraph.exporters.onnx import families  # noqa: F401  (they fill the table of mappings)
from opgraph.exporters.onnx.interface import main_body
from opgraph.exporters.onnx.serialization import write_model
from opgraph.graph.value import Node, Value


def export_file(nodes: Sequence[Node], inputs: Mapping[str, Value], outputs: Mapping[str, Value], path: Path) -> None:
    """Write the nodes that compute the outputs from the inputs, both under these names."""
    write_model(main_body(nodes, inputs, outputs), path)
