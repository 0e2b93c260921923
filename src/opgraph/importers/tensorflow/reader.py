"""Reads a GraphDef, a SavedModel or a checkpoint's graph, binary or text, or says what the file is instead."""

import json
import os
import re
from io import BufferedReader
from pathlib import Path
from typing import TypeAlias

import numpy as np
from google.protobuf import message, text_format

from opgraph.dtypes import Array
from opgraph.importers.large_fields import Routes, lightened
from opgraph.importers.tensorflow.files import DAMAGED, FileError
from opgraph.importers.tensorflow.graphdef_pb2 import GraphDef, Tensor
from opgraph.importers.tensorflow.saved_model.saved_model_pb2 import MetaGraph, SavedModel

GraphFile: TypeAlias = GraphDef | MetaGraph | SavedModel

_LENGTH = rb"[\x80-\xff]{0,4}[\x00-\x7f]"
_COMMENTS = r"(?:\s|#[^\n]*+)*+"
_HEAD = 1 << 16
# The fields with which each kind of text may begin.
_TEXT_STARTS: dict[type[GraphFile], str] = {
    GraphDef: "node library version versions debug_info",
    MetaGraph: "meta_info_def graph_def",
    SavedModel: "saved_model_schema_version meta_graphs",
}
_NODE = {5: {2: {8: {4: None}}}}  # attr, its value, tensor, tensor_content
_GRAPH = {1: _NODE, 2: {1: {3: _NODE}}}  # node; library, function, node_def
_ROUTES: dict[type[GraphFile], Routes] = {GraphDef: _GRAPH, MetaGraph: {2: _GRAPH}, SavedModel: {2: {2: _GRAPH}}}
# How other files begin.
_OTHER_KINDS = {
    rb"(\xef\xbb\xbf)?\s*\Z": f"is empty. {DAMAGED}",
    rb"version https://git-lfs": "is a Git LFS pointer, not the graph itself. Run `git lfs pull` to fetch that",
    rb".{4}TFL3": "is a TFLite file. opgraph needs the SavedModel or the frozen GraphDef from which it was converted",
    rb"\x89HDF|PK\x03\x04.{26}(metadata|config)\.json": (
        "is a Keras file, which holds no graph. Where Keras is installed, export a SavedModel with: "
        'keras.models.load_model(FILE, compile=False).export("folder")'
    ),
    rb"PK\x03\x04|\x1f\x8b|.{257}ustar": "is an archive. Unpack it, and load the model inside",
    rb"\s*model_checkpoint_path\b": "only names a checkpoint. Give that checkpoint's .meta file",
    rb"\s*<(?i:!doctype|html)": "is a web page, not a graph. Download the raw file",
    rb"\x08\x01\x12|\n[\x80-\xff]{0,5}([\x00-\x7f](\n|\Z)|\Z)": f"is truncated or damaged. {DAMAGED}",
}


def read_graph_file(path: Path) -> tuple[GraphFile, list[Array]]:
    """Return what the file holds, and the contents of its large tensors."""
    try:
        with path.open("rb") as file:
            return _parsed(path, file)
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror or error}. Give a model's file or folder") from None


def _parsed(path: Path, file: BufferedReader) -> tuple[GraphFile, list[Array]]:
    head, size = file.read(_HEAD), file.seek(0, os.SEEK_END)
    file.seek(0)
    encoding = json.detect_encoding(head)  # by the byte-order mark
    text, parsed, contents = head.decode(encoding, errors="replace"), None, list[Array]()
    field = re.match(rf"{_COMMENTS}(\w+){_COMMENTS}[:{{<]", text)
    kinds = [kind for kind, starts in _TEXT_STARTS.items() if field and field[1] in starts.split()]
    try:
        if kinds:
            whole = file.read().decode(encoding).replace("[type.googleapis.com/tensorflow.AssetFileDef]", "asset")
            parsed = text_format.Parse(whole, kinds[0](), allow_unknown_field=True)
        else:
            parsed, contents = _read_binary(file, size, _binary_kind(path, head))
    except (text_format.ParseError, ValueError, RecursionError) as error:
        raise FileError(path, f"is a graph in text that is truncated or malformed: {str(error)[:200]}") from None
    except message.DecodeError:
        pass
    if parsed is not None and _has_graph(parsed):
        return parsed, contents
    others = (kind for start, kind in _OTHER_KINDS.items() if re.match(start, head, re.DOTALL))
    raise FileError(path, next(others, "is not a TensorFlow GraphDef, a SavedModel or an ONNX model, or has no nodes"))


def _read_binary(file: BufferedReader, size: int, kind: type[GraphFile]) -> tuple[GraphFile, list[Array]]:
    """Return the message, and the bytes that its tensors name by `content_number`."""
    contents: list[Array] = []

    def take(length: int) -> Tensor:
        contents.append(np.fromfile(file, np.uint8, length))
        return Tensor(content_number=len(contents))

    return kind.FromString(lightened(file, size, _ROUTES[kind], take)), contents


def _binary_kind(path: Path, head: bytes) -> type[GraphFile]:
    if head.startswith(b"\x08\x01\x12") or re.match(rb"\x12" + _LENGTH + rb"\n" + _LENGTH + rb"[\x12\x22]", head):
        return SavedModel
    is_meta_graph = path.suffix == ".meta" or re.match(rb"\n" + _LENGTH + rb"\x12" + _LENGTH + rb"\n", head)
    return MetaGraph if is_meta_graph else GraphDef


def _has_graph(parsed: GraphFile) -> bool:
    if isinstance(parsed, SavedModel):
        return any(map(_has_graph, parsed.meta_graphs))
    nodes = parsed.graph_def.node if isinstance(parsed, MetaGraph) else parsed.node
    return bool(nodes and nodes[0].name)
