"""Ops that give each string, or each row of strings, its own number of results."""

import csv
from collections.abc import Iterator

from opgraph.dtypes import Array
from opgraph.errors import Error
from opgraph.kernels.reference.text.arrays import array_of, flattened, listed, rows_of


def split_strings(x: Array, separator: Array, *, at: str, keep_empty: bool, limit: int) -> tuple[Array, Array]:
    texts, mark = listed(x), separator.item()
    if at == "whole":
        rows = [text.split(mark or None, limit) for text in texts]
    elif mark:
        first, unified = mark[:1], bytes.maketrans(mark, mark[:1] * len(mark))
        rows = [text.translate(unified).split(first) if text else [] for text in texts]
    else:
        rows = [[text[place : place + 1] for place in range(len(text))] for text in texts]
    if mark and not keep_empty:
        rows = [list(filter(None, row)) for row in rows]
    return flattened(rows, x.shape)


def ngrams(
    tokens: Array,
    counts: Array,
    separator: Array,
    before: Array,
    after: Array,
    *,
    widths: tuple[int, ...],
    pad: int,
    keep_short: bool,
) -> tuple[Array, Array]:
    join, first, last = separator.item().join, [before.item()], [after.item()]

    def windows(row: list[bytes], width: int) -> Iterator[bytes]:
        count = width - 1 if pad < 0 else min(pad, width - 1)
        padded = first * count + row + last * count
        if width > len(padded):
            return iter(())
        return map(join, zip(*(padded[start:] for start in range(width)), strict=False))

    def of_row(row: list[bytes]) -> list[bytes]:
        found = [gram for width in widths for gram in windows(row, width)]
        return [join(first * pad + row + last * pad)] if keep_short and row and not found else found

    return flattened(list(map(of_row, rows_of(tokens, counts))), counts.shape)


def split_fields(lines: Array, delimiter: Array, *, count: int, quotes: bool, ignore_rest: bool) -> Array:
    mark, quote = delimiter.item().decode("latin-1"), '"' if quotes else None

    def fields(line: bytes) -> list[bytes]:
        try:
            (row,) = csv.reader([line.decode("latin-1")], delimiter=mark, quotechar=quote, strict=True)
        except csv.Error as error:
            raise Error(f"the line that starts with {line[:40]!r} is damaged: {error}") from None
        if len(row) < count or (len(row) > count and not ignore_rest):
            raise Error(f"the line that starts with {line[:40]!r} has {len(row)} fields, not {count}")
        return [field.encode("latin-1") for field in row[:count]]

    return array_of((field for line in listed(lines) for field in fields(line)), (*lines.shape, count))
