"""Reads the numbers and runs of bytes in a model's files. A stream that ends early raises DecodeError."""

import sys
from typing import BinaryIO

from google.protobuf.message import DecodeError


def read_varint(stream: BinaryIO) -> int:
    number = 0
    for shift in range(0, 64, 7):
        (byte,) = read_exactly(stream, 1)
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise DecodeError("a number is too long")


def read_exactly(stream: BinaryIO, count: int) -> bytes:
    if len(data := stream.read(min(count, sys.maxsize))) < count:
        raise DecodeError("a record runs past its end")
    return data
