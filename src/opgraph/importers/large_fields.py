"""Takes the large tensors out of a protobuf file before it is parsed, so that they can be read straight into arrays.

Through protobuf each would be copied three times, and the process would hold two copies of the whole file at once.
"""

from collections.abc import Callable, Mapping
from io import BufferedReader
from typing import Any, TypeAlias

from google.protobuf.message import DecodeError, Message

from opgraph.importers.streams import read_varint

_LARGE = 1 << 16  # bytes
_VARINT, _DELIMITED = 0, 2
_FIXED_LENGTHS = {1: 8, 5: 4}  # by wire type

# For each field number that leads to a tensor's bytes, the routes within that field, or None for the bytes themselves.
Routes: TypeAlias = Mapping[int, Any]


def lightened(file: BufferedReader, size: int, routes: Routes, take: Callable[[int], Message]) -> bytes:
    """Return the message that fills the next `size` bytes, without the large fields that the routes lead to.

    `take(length)` moves the file past such a field, and returns fields that its tensor gets in its place.
    """
    kept, stand_in, end = bytearray(), b"", file.tell() + size
    while file.tell() < end:
        key = read_varint(file)
        number, wire_type = divmod(key, 8)
        if wire_type == _VARINT:
            kept += _varint(key) + _varint(read_varint(file))
            continue
        length = read_varint(file) if wire_type == _DELIMITED else _FIXED_LENGTHS.get(wire_type)
        if length is None or file.tell() + length > end:
            raise DecodeError
        is_on_route = length >= _LARGE and number in routes
        if is_on_route and routes[number] is None:
            stand_in = take(length).SerializeToString()
            continue
        payload = lightened(file, length, routes[number], take) if is_on_route else file.read(length)
        kept += _varint(key) + (_varint(len(payload)) if wire_type == _DELIMITED else b"")
        kept += payload
    if file.tell() > end:
        raise DecodeError
    return bytes(kept + stand_in)  # Of two values for a field, the last counts.


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
