"""Opens a graph file of any kind that opgraph reads."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from opgraph.graph.graph import Graph
from opgraph.options import Limits


def load(
    path: str | os.PathLike[str],
    *,
    shapes: Mapping[str, Sequence[Any] | None] | None = None,
    constants: Mapping[str, Any] | None = None,
    limits: Limits | None = None,
) -> Graph:
    """Read a frozen TensorFlow GraphDef, binary or text.

    shapes: replaces the shapes that the file declares for inputs. A size is an int, a name such as "N", or None.
    constants: fixes tensors, such as an `is_training` switch, at these values.
    """
    from opgraph.importers.tensorflow import import_file  # protobuf is slow to import

    return import_file(Path(path), shapes or {}, constants or {}, limits or Limits())
