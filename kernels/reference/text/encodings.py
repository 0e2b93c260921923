"""Ops between strings and the characters, bytes or numbers that they spell."""

import base64
import binascii
import math
import re

import numpy as np

from opgraph.dtypes import INT32, Array, DType
from opgraph.errors import Error
from opgraph.kernels.reference.precision import widen
from opgraph.kernels.reference.text.arrays import array_of, counts_of, listed, mapped, rows_of

_LETTERS = {"fixed": "f", "scientific": "e", "shortest": "g"}
# Python's own readers would take underscores too.
_INTEGER = re.compile(rb"\s*[-+]?\d+\s*")
_DECIMAL = re.compile(rb"\s*[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)\s*", re.IGNORECASE)
_HEXADECIMAL = re.compile(rb"\s*[-+]?0x[\da-f]+\s*", re.IGNORECASE)


def decode_characters(x: Array, *, encoding: str, errors: str) -> tuple[Array, Array]:
    try:
        texts = [text.decode(encoding, errors) for text in listed(x)]
    except UnicodeError as error:
        raise Error(f"a string is damaged: {error}") from None
    return np.frombuffer("".join(texts).encode("utf-32-le"), "<i4").astype(INT32), counts_of(texts, x.shape)


def encode_characters(codes: Array, counts: Array, *, errors: str) -> Array:
    def character(code: int) -> str:
        if 0 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF:
            return chr(code)
        if errors == "strict":
            raise Error(f"{code} is no Unicode character")
        return "\ufffd" if errors == "replace" else ""

    return array_of(("".join(map(character, row)).encode() for row in rows_of(codes, counts)), counts.shape)


def encode_base64(x: Array, *, pad: bool) -> Array:
    return mapped(lambda data: base64.urlsafe_b64encode(data).rstrip(b"" if pad else b"="), x)


def decode_base64(x: Array) -> Array:
    def decoded(text: bytes) -> bytes:
        if b"+" in text or b"/" in text:
            raise Error('a string has "+" or "/", where web-safe base64 has "-" and "_"')
        try:
            return base64.b64decode(text + b"=" * (-len(text) % 4), b"-_", validate=True)
        except binascii.Error as error:
            raise Error(f"the string that starts with {text[:16]!r} is not base64: {error}") from None

    return mapped(decoded, x)


def format_numbers(x: Array, *, notation: str, precision: int, width: int, flag: str) -> Array:
    flag = "" if x.dtype.kind == "u" and flag in " +" else flag  # C gives a sign to signed numbers alone
    start = f"%{flag}{width or ''}"
    if x.dtype.kind in "iu":
        return mapped(f"{start}d".encode().__mod__, x)
    pattern = f"{start}.{precision}{_LETTERS[notation]}".encode()
    spaced = pattern.replace(b"%0", b"%")  # C puts no zeros before "inf" and "nan"
    return mapped(lambda number: (pattern if math.isfinite(number) else spaced) % number, widen(x))


def parse_numbers(x: Array, *, dtype: DType) -> Array:
    def integer(text: bytes) -> int:
        if not _INTEGER.fullmatch(text) or len(text) > 1000 or not limits.min <= int(text) <= limits.max:
            raise Error(f"{text[:40]!r} is no {dtype} number")
        return int(text)

    def real(text: bytes) -> float:
        if _DECIMAL.fullmatch(text):
            return float(text)
        if _HEXADECIMAL.fullmatch(text):
            return float.fromhex(text.decode())
        raise Error(f"{text[:40]!r} is no {dtype} number")

    if dtype.kind == "f":
        return mapped(real, x, dtype)
    limits = np.iinfo(dtype)
    return mapped(integer, x, dtype)
