"""Imports frozen TensorFlow graphs, without TensorFlow."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from google.protobuf import text_format

from opgraph.graph.graph import Graph
from opgraph.importers.tensorflow import graphdef_pb2 as pb
from opgraph.importers.tensorflow.importer import Importer
from opgraph.options import Limits


def import_file(path: Path, shapes: Mapping[str, Any], constants: Mapping[str, Any], limits: Limits) -> Graph:
    if path.suffix == ".pbtxt":
        return Importer(text_format.Parse(path.read_text(), pb.GraphDef(), allow_unknown_field=True), limits).graph
    return Importer(pb.GraphDef.FromString(path.read_bytes()), limits).graph
