"""Reads a GraphDef, binary or text, or says what the file is instead."""

import json
import os
import re
from io import BufferedReader
from pathlib import Path

from google.protobuf import message, text_format

from opgraph.dtypes import Array
from opgraph.errors import Error
from opgraph.importers.tensorflow import graphdef_pb2 as pb
from opgraph.importers.tensorflow.large_tensors import read_binary

_FREEZE = "freeze it first (see docs/importing.md)"
_SAVED_MODEL = f"is a SavedModel, not a frozen GraphDef: {_FREEZE}"
_CHECKPOINT = f"is a checkpoint, not a frozen GraphDef: restore it in TensorFlow and {_FREEZE}"
_KERAS = f"is a Keras file, not a frozen GraphDef: load it in TensorFlow and {_FREEZE}"
_LENGTH = rb"[\x80-\xff]{0,4}[\x00-\x7f]"
_COMMENTS = r"(?:\s|#[^\n]*+)*+"

# How other files begin.
_SIGNATURES = {
    rb"(\xef\xbb\xbf)?\s*\Z": "is empty. Download or export it again",
    rb"version https://git-lfs": "is a Git LFS pointer, not the graph itself. Run `git lfs pull` to fetch that",
    rb".{4}TFL3": "is a TFLite file. opgraph needs the frozen GraphDef from which it was converted",
    rb"\x89HDF|PK\x03\x04.{26}(metadata|config)\.json": _KERAS,
    rb"PK\x03\x04|\x1f\x8b|.{257}ustar": "is an archive. Unpack it, and load the frozen graph inside",
    rb"\x08\x01\x12|\s*(saved_model_schema_version|meta_graphs)\b": _SAVED_MODEL,
    rb"\x08[\x02-\x1f][\x12\x1a\x22\x28\x32\x3a]": "is an ONNX file. opgraph needs a frozen TensorFlow GraphDef",
    rb"\s*(model_checkpoint_path|meta_info_def|graph_def)\b|\n" + _LENGTH + rb"\x12" + _LENGTH + rb"\n": _CHECKPOINT,
    rb"\s*<(?i:!doctype|html)": "is a web page, not a graph. Download the raw file",
}
_TABLE_END = bytes.fromhex("57fb808b247547db")  # of a checkpoint's index
_TEXT_START = re.compile(rf"{_COMMENTS}(node|library|versions?|debug_info){_COMMENTS}[:{{<]")
_HEAD = 1 << 16


def read_graph_def(path: Path) -> tuple[pb.GraphDef, list[Array]]:
    """Return the GraphDef, and the contents of its large tensors."""
    try:
        if any(path.glob("saved_model.pb*")):
            raise Error(_SAVED_MODEL)
        if (path / "checkpoint").is_file() or (not path.exists() and Path(f"{path}.index").is_file()):
            raise Error(_CHECKPOINT)
        with path.open("rb") as file:
            return _parsed(file)
    except OSError as error:
        problem = f"cannot be read: {error.strerror or error}. Give the path of a frozen GraphDef (.pb or .pbtxt)"
    except Error as error:
        problem = str(error)
    raise Error(f"the file {path} {problem}")


def _parsed(file: BufferedReader) -> tuple[pb.GraphDef, list[Array]]:
    head, size = file.read(_HEAD), file.seek(0, os.SEEK_END)
    file.seek(0)
    encoding = json.detect_encoding(head)  # by the byte-order mark
    contents: list[Array] = []
    try:
        if _TEXT_START.match(head.decode(encoding, errors="replace")):
            graph_def = text_format.Parse(file.read().decode(encoding), pb.GraphDef(), allow_unknown_field=True)
        else:
            graph_def, contents = read_binary(file, size)
    except (text_format.ParseError, ValueError, RecursionError) as error:
        raise Error(f"is a text GraphDef that is truncated or malformed: {str(error)[:200]}") from None
    except message.DecodeError:
        is_graph = re.match(rb"\n[\x80-\xff]{0,5}([\x00-\x7f](\n|\Z)|\Z)", head)
        problem = "is truncated or damaged. Download or export it again" if is_graph else "is not a TensorFlow GraphDef"
        raise Error(_other_kind(head, file, size) or problem) from None
    if not graph_def.node or not graph_def.node[0].name:
        raise Error(_other_kind(head, file, size) or "is not a TensorFlow GraphDef, or has no nodes")
    return graph_def, contents


def _other_kind(head: bytes, file: BufferedReader, size: int) -> str | None:
    for signature, kind in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    file.seek(max(0, size - len(_TABLE_END)))
    # A checkpoint's data is bare numbers, so only its name tells.
    return _CHECKPOINT if file.read() == _TABLE_END or re.search(r"\.data-\d+-of-\d+$|\.meta$", file.name) else None
