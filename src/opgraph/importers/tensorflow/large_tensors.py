"""Reads large tensors from a binary file straight into arrays.

Through protobuf each would be copied three times, and the process would hold two copies of the whole file at once.
"""

from collections.abc import Mapping
from io import BufferedReader
from typing import Any, TypeVar

import numpy as np
from google.protobuf.message import DecodeError, Message

from opgraph.dtypes import Array
from opgraph.importers.tensorflow import graphdef_pb2 as pb

_LARGE = 1 << 16  # bytes
_VARINT, _DELIMITED = 0, 2
_FIXED_LENGTHS = {1: 8, 5: 4}  # by wire type

# The field numbers that lead to a tensor's content, which is None.
_NODE = {5: {2: {8: {4: None}}}}  # attr, its value, tensor, tensor_content
_GRAPH = {1: _NODE, 2: {1: {3: _NODE}}}  # node; library, function, node_def
_ROUTES: Mapping[str, Any] = {"GraphDef": _GRAPH, "MetaGraph": {2: _GRAPH}, "SavedModel": {2: {2: _GRAPH}}}

Kind = TypeVar("Kind", bound=Message)


def read_binary(file: BufferedReader, size: int, kind: type[Kind]) -> tuple[Kind, list[Array]]:
    """Return the message, and the bytes that its tensors name by `content_number`."""
    contents: list[Array] = []
    return kind.FromString(_lightened(file, size, _ROUTES[kind.__name__], contents)), contents


def _lightened(file: BufferedReader, size: int, routes: Mapping[int, Any], contents: list[Array]) -> bytes:
    """Return the message that fills the next `size` bytes, with its large tensors moved to `contents`."""
    kept, end = bytearray(), file.tell() + size
    while file.tell() < end:
        key = _read_varint(file)
        number, wire_type = divmod(key, 8)
        if wire_type == _VARINT:
            kept += _varint(key) + _varint(_read_varint(file))
            continue
        length = _read_varint(file) if wire_type == _DELIMITED else _FIXED_LENGTHS.get(wire_type)
        if length is None or file.tell() + length > end:
            raise DecodeError
        if length >= _LARGE and number in routes and routes[number] is None:
            contents.append(np.fromfile(file, np.uint8, length))
            kept += pb.Tensor(content_number=len(contents)).SerializeToString()
            continue
        is_on_route = length >= _LARGE and number in routes
        payload = _lightened(file, length, routes[number], contents) if is_on_route else file.read(length)
        kept += _varint(key) + (_varint(len(payload)) if wire_type == _DELIMITED else b"")
        kept += payload
    if file.tell() > end:
        raise DecodeError
    return bytes(kept)


def _read_varint(file: BufferedReader) -> int:
    number = 0
    for shift in range(0, 70, 7):
        if not (byte := file.read(1)):
            break
        number |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return number
    raise DecodeError


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
