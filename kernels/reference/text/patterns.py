"""Regular expressions, in RE2's syntax and with its time bounds."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from operator import methodcaller
from typing import Any

from opgraph.dtypes import BOOL, Array
from opgraph.errors import Error, import_extra
from opgraph.kernels.reference.text.arrays import mapped

# Patterns that the methods of `bytes` serve, many times faster than a call of RE2 for each match does.
_PLAIN_TEXT = re.compile(rb"[^\\.^$*+?()\[\]{}|\x80-\xff]+")
_SET_OF_ASCII = re.compile(rb"\[(?!\^)(?:[^\\\[\]\x80-\xff]|\[(?!:)|\\[!-/:-@\[-`{-~])+\]")
_ESCAPE = re.compile(rb"(\\.?)", re.DOTALL)
_CHARACTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|.?", re.DOTALL)


def regex_match(x: Array, pattern: Array) -> Array:
    match = _compiled(pattern.item()).fullmatch
    return mapped(lambda text: match(text) is not None, x, BOOL)


def regex_replace(x: Array, pattern: Array, replacement: Array, *, every: bool) -> Array:
    return mapped(_replacer(pattern.item(), replacement.item(), every), x)


@lru_cache(maxsize=128)
def _compiled(pattern: bytes) -> Any:
    re2 = import_extra("re2", "text")
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise Error(f"{pattern!r} is no regular expression: {error}") from None


@lru_cache(maxsize=128)
def _replacer(pattern: bytes, replacement: bytes, every: bool) -> Callable[[bytes], bytes]:
    regex = _compiled(pattern)
    if b"\\" not in replacement:
        if _PLAIN_TEXT.fullmatch(pattern):
            return methodcaller("replace", pattern, replacement, -1 if every else 1)
        if every and len(replacement) <= 1 and _SET_OF_ASCII.fullmatch(pattern):
            members = bytes(byte for byte in range(128) if regex.fullmatch(bytes([byte])))
            if replacement:
                return methodcaller("translate", bytes.maketrans(members, replacement * len(members)))
            return methodcaller("translate", None, members)
    return partial(_replaced, regex, [_piece(text, regex.groups) for text in _ESCAPE.split(replacement)], every)


def _piece(text: bytes, groups: int) -> bytes | int:
    """Return a part of a replacement: its text, or the number of the group that it stands for."""
    if not text.startswith(b"\\") or text == b"\\\\":
        return text.replace(b"\\\\", b"\\")
    if not text[1:].isdigit() or int(text[1:]) > groups:
        raise Error(f"the replacement holds {text!r}, and the pattern has {groups} groups")
    return int(text[1:])


def _replaced(regex: Any, pieces: list[bytes | int], every: bool, text: bytes) -> bytes:
    """Unlike Python's `sub`, RE2 passes over an empty match that touches the match before it."""
    parts, copied, position, last_end = [], 0, 0, -1
    while position <= len(text) and (match := regex.search(text, position)):
        start, end = match.span()
        if end == last_end:
            character = _CHARACTER.match(text, position)
            position = max(character.end() if character else 0, position + 1)
            continue
        parts.append(text[copied:start])
        parts += [piece if isinstance(piece, bytes) else match[piece] or b"" for piece in pieces]
        copied = position = last_end = end
        if not every:
            break
    return b"".join([*parts, text[copied:]])
