"""Opens a graph file of any kind that opgraph reads."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from opgraph.errors import Error
from opgraph.graph.collector import collector_paused
from opgraph.graph.graph import Graph
from opgraph.importers import onnx
from opgraph.options import Limits
from opgraph.storage.container import is_container
from opgraph.storage.narrowing import narrowed
from opgraph.storage.reader import read_graph


def load(
    path: str | os.PathLike[str],
    *,
    shapes: Mapping[str, Sequence[Any] | None] | None = None,
    constants: Mapping[str, Any] | None = None,
    limits: Limits | None = None,
) -> Graph:
    """Read a frozen TensorFlow GraphDef, an ONNX model, or a file from `Graph.save`. Its content tells which.

    shapes: replaces the shapes that the file declares for inputs. A size is an int, a name such as "N", or None.
        In a saved graph, only the sizes that it leaves open can change.
    constants: fixes tensors, such as an `is_training` switch, at these values.
    """
    if not isinstance(path, str | os.PathLike):
        raise Error(f"load needs the path of a file, not {path!r:.100}")
    if not isinstance(limits, Limits | None):
        raise Error(f"limits must be an opgraph.Limits, not {limits!r}")
    with collector_paused():
        return _read(Path(path), shapes or {}, constants or {}, limits or Limits())


def _read(path: Path, shapes: Mapping[str, Any], constants: Mapping[str, Any], limits: Limits) -> Graph:
    if is_container(path):
        graph = read_graph(path, limits)
        return narrowed(graph, shapes, constants) if shapes or constants else graph
    if onnx.is_onnx(path):
        return onnx.import_file(path, shapes, constants, limits)

    from opgraph.importers.tensorflow import import_file  # protobuf is slow to import

    return import_file(path, shapes, constants, limits)
