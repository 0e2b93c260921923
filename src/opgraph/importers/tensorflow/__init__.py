"""Imports frozen TensorFlow graphs, without TensorFlow.

reader: the file becomes a GraphDef, or is refused with what it is instead.
source, library: its nodes and functions are linked.
contexts, blocks: TensorFlow 1's control flow is rebuilt as nested conds and loops.
importer, families: each node is translated.
top_level, control_edges, endpoints: the graph gets its names, its checks and its outputs.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from opgraph.graph.graph import Graph
from opgraph.importers.overrides import Overrides
from opgraph.importers.tensorflow.reader import read_graph_def
from opgraph.importers.tensorflow.top_level import import_graph
from opgraph.options import Limits


def import_file(path: Path, shapes: Mapping[str, Any], constants: Mapping[str, Any], limits: Limits) -> Graph:
    return import_graph(*read_graph_def(path), Overrides(shapes, constants), limits)
