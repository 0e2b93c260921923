"""Opens a graph file of any kind that opgraph reads."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from opgraph.errors import Error
from opgraph.graph.collector import collector_paused
from opgraph.graph.graph import Graph
from opgraph.importers import onnx
from opgraph.importers.overrides import Overrides
from opgraph.options import Limits
from opgraph.storage.container import is_container


def load(
    path: str | os.PathLike[str],
    *,
    signature: str | None = None,
    tags: str | Collection[str] | None = None,
    shapes: Mapping[str, Sequence[Any] | None] | None = None,
    constants: Mapping[str, Any] | None = None,
    limits: Limits | None = None,
) -> Graph:
    """Read a TensorFlow SavedModel, checkpoint or frozen GraphDef, an ONNX model, or a file from `Graph.save`.

    signature: which of a SavedModel's to take. By default "serving_default", or else its only one.
    tags: which of a SavedModel's graphs to take. By default its only one, or else that for "serve".
    shapes: replaces the shapes that the file declares for inputs. A size is an int, a name such as "N", or None.
        In a saved graph, only the sizes that it leaves open can change.
    constants: fixes tensors, such as an `is_training` switch, at these values.
    """
    if not isinstance(path, str | os.PathLike):
        raise Error(f"load needs the path of a file, not {path!r:.100}")
    if not isinstance(limits, Limits | None):
        raise Error(f"limits must be an opgraph.Limits, not {limits!r}")
    if not isinstance(signature, str | None):
        raise Error(f'signature must be a name, such as "serving_default", not {signature!r:.100}')
    tags = [tags] if isinstance(tags, str) else tags
    if tags is not None and not (isinstance(tags, Collection) and all(isinstance(tag, str) for tag in tags)):
        raise Error(f'tags must be a list of names, such as ["serve"], not {tags!r:.100}')
    path, shapes, constants, limits = Path(path), shapes or {}, constants or {}, limits or Limits()
    with collector_paused():
        if is_tensorflows(path):
            from opgraph.importers import tensorflow  # Each format pays only for its own imports.

            model = tensorflow.open_model(path, signature, tags, limits)
            return tensorflow.import_model(model, Overrides(shapes, constants), limits)
        if signature is not None or tags is not None:
            raise Error(f"only a SavedModel has signatures and tags, and {path} is not one")
        if not is_container(path):
            return onnx.import_file(path, shapes, constants, limits)
        from opgraph.storage.narrowing import narrowed
        from opgraph.storage.reader import read_graph

        graph = read_graph(path, limits)
        return narrowed(graph, shapes, constants) if shapes or constants else graph


def is_tensorflows(path: Path) -> bool:
    """TensorFlow's reader also gets the files that are no model, and says what they are."""
    return not is_container(path) and not onnx.is_onnx(path)
