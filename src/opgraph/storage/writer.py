"""Saves a graph."""

import json
import os
from pathlib import Path

import numpy as np

from opgraph.errors import Error, deep_nesting_refused
from opgraph.graph.graph import Graph
from opgraph.storage.atomic import replacing
from opgraph.storage.container import write_tensors
from opgraph.storage.encoding import encode

DOCUMENT_KEY = "graph"


def save(graph: Graph, path: str | os.PathLike[str]) -> None:
    if not isinstance(path, str | os.PathLike):
        raise Error(f"save needs the path of a file, not {path!r}")
    with deep_nesting_refused():
        document, tensors = encode(graph)
        text = json.dumps(document, separators=(",", ":"), allow_nan=False)
    with replacing(Path(path)) as draft:
        write_tensors(draft, {DOCUMENT_KEY: np.frombuffer(text.encode(), np.uint8), **tensors})
