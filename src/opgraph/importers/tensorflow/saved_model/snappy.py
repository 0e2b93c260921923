"""Expands the Snappy blocks of a checkpoint's index. The libraries for that would add 4.5 MB to every install."""

from io import BytesIO

from google.protobuf.message import DecodeError

from opgraph.importers.streams import read_exactly

_LITERAL, _NEAR_COPY = 0, 1  # the low bits of a tag. 2 and 3 are copies whose distance takes two and four bytes
_LONGEST_IN_TAG = 60


def expanded(stream: BytesIO, size: int) -> bytes:
    """Return the `size` bytes that the rest of a stream stands for, or raise DecodeError."""

    def number(width: int) -> int:
        return int.from_bytes(read_exactly(stream, width), "little")

    result = bytearray()
    while len(result) < size:
        upper, kind = divmod(number(1), 4)
        if kind == _LITERAL:
            length = 1 + (upper if upper < _LONGEST_IN_TAG else number(upper - _LONGEST_IN_TAG + 1))
            result += read_exactly(stream, length)
            continue
        if kind == _NEAR_COPY:
            length, distance = 4 + upper % 8, upper // 8 * 256 + number(1)
        else:
            length, distance = 1 + upper, number(2 * (kind - 1))
        if not 0 < distance <= len(result):
            raise DecodeError("a compressed block copies from before its start")
        start = len(result) - distance
        result += (result[start : start + length] * (length // distance + 1))[:length]  # It may repeat its own bytes.
    if len(result) != size or stream.read(1):
        raise DecodeError("a compressed block is longer than it says")
    return bytes(result)
