"""Imports ONNX models. The `onnx` package parses them, and gives attribute defaults and the bodies of composite ops.

reader, tensors: the file becomes a ModelProto, and its tensors arrays.
source, schemas: its graphs and functions are put in order, and its ops are looked up.
importer, families: each node is translated.
top_level, initializers: the graph gets its inputs, parameters and names.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from opgraph.errors import import_extra
from opgraph.graph.graph import Graph
from opgraph.options import Limits

# The version of the format, and the tag of one of the model's other fields. A SavedModel's version is 1.
_START = re.compile(rb"\x08[\x02-\x7f][\x12\x1a\x22\x28\x32\x3a\x42]")


def is_onnx(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(_START.match(file.read(3)))
    except OSError:
        return False


def import_file(path: Path, shapes: Mapping[str, Any], constants: Mapping[str, Any], limits: Limits) -> Graph:
    import_extra("onnx", "onnx")
    from opgraph.importers.onnx.reader import read_model
    from opgraph.importers.onnx.top_level import import_model

    return import_model(read_model(path), path, shapes, constants, limits)
