"""Reads LevelDB's table format, in which a checkpoint keeps its index. A damaged table raises DecodeError."""

from collections.abc import Iterator
from io import BytesIO

import google_crc32c
from google.protobuf.message import DecodeError

from opgraph.importers.streams import read_exactly, read_varint
from opgraph.importers.tensorflow.saved_model import snappy

MAGIC = bytes.fromhex("57fb808b247547db")

_FOOTER_BYTES = 48
_PLAIN, _SNAPPY = 0, 1
_MOST_GROWTH = 32  # Snappy cannot shrink a block more, and nor do the prefixes that a real table's keys share


def masked(crc: int) -> int:
    """Return a CRC-32C in the form in which it is stored."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def read_table(data: bytes) -> dict[bytes, bytes]:
    if len(data) < _FOOTER_BYTES or not data.endswith(MAGIC):
        raise DecodeError("it does not end as an index does")
    footer = BytesIO(data[-_FOOTER_BYTES:])
    _, directory = _place(footer), _place(footer)
    records: dict[bytes, bytes] = {}
    end = 0
    for _key, handle in _records(_block(data, directory)):
        place = _place(BytesIO(handle))
        if place.start < end:
            raise DecodeError("its blocks overlap")
        records.update(_records(_block(data, place)))
        end = place.stop
    return records


def _place(stream: BytesIO) -> slice:
    start = read_varint(stream)
    return slice(start, start + read_varint(stream))


def _block(data: bytes, place: slice) -> bytes:
    block, trailer = data[place], data[place.stop : place.stop + 5]
    kind, checksum = trailer[:1], int.from_bytes(trailer[1:], "little")
    if len(trailer) < 5 or masked(google_crc32c.value(block + kind)) != checksum:
        raise DecodeError("a block does not match its checksum")
    if kind[0] == _PLAIN:
        return block
    if kind[0] != _SNAPPY or (size := read_varint(stream := BytesIO(block))) > _MOST_GROWTH * len(block):
        raise DecodeError("a block has an unknown compression")
    return snappy.expanded(stream, size)


def _records(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """A key starts with some bytes of the one before. The block ends with places for seeking, and their count."""
    end = len(block) - 4 * (1 + int.from_bytes(block[-4:], "little"))
    if end < 0:
        raise DecodeError("a block is too short")
    stream, key, key_bytes_left = BytesIO(block[:end]), b"", _MOST_GROWTH * len(block)
    while stream.tell() < end:
        shared, own, length = (read_varint(stream) for _ in range(3))
        key_bytes_left -= shared
        if shared > len(key) or key_bytes_left < 0:
            raise DecodeError("a key is malformed")
        key = key[:shared] + read_exactly(stream, own)
        yield key, read_exactly(stream, length)
