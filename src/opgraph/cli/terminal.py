"""Prints names that come from files as text, whatever characters they hold."""

import itertools
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO, TypeVar

import click

from opgraph.drawing.text import printable
from opgraph.errors import Error

Item = TypeVar("Item")

_GAP = "  "
_NARROWEST = 12
_ERASE_LINE = "\r\x1b[K"


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def say(line: str = "") -> bool:
    """Print a line of results. Return False if their reader turns out to have left, as `head` does."""
    return _print(printable(line), sys.stdout)


def note(message: str) -> None:
    """Print to standard error, which leaves standard output to the results."""
    _print(printable_lines(message), sys.stderr)


def _print(text: str, stream: TextIO) -> bool:
    try:
        click.echo(text, stream)
    except OSError as error:
        # What is buffered, and all later lines, go nowhere. The command may still have files to save.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if isinstance(error, BrokenPipeError):
            return False
        raise Error(f"cannot print: {error.strerror or error}") from error
    return True


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def with_progress(items: Iterable[Item], count: int, label: str) -> Iterator[Item]:
    """Show a bar on a terminal while each item is made. It is erased while the caller prints."""
    is_shown = sys.stderr.isatty()
    with click.progressbar(items, count, label, hidden=not is_shown, show_pos=True, file=sys.stderr) as bar:
        for item in bar:
            if is_shown:
                click.echo(_ERASE_LINE, sys.stderr, nl=False)
            yield item


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], numbers: Sequence[str] = ()) -> None:
    """Print rows under headings. The columns named in `numbers` are aligned to the right and never folded."""
    table = [list(map(printable, row)) for row in ([headings, *rows] if any(headings) else rows)]
    widths = [max(1, *map(len, column)) for column in zip(*table, strict=True)]
    texts = [place for place, heading in enumerate(headings) if heading not in numbers]
    if table and sys.stdout.isatty():  # A log has no edge at which to fold a name.
        for _ in range(sum(widths) + len(_GAP) * (len(widths) - 1) - shutil.get_terminal_size().columns):
            if widths[widest := max(texts, key=widths.__getitem__)] > _NARROWEST:
                widths[widest] -= 1
    layout = _GAP.join(f"{{:{'<' if place in texts else '>'}{width}}}" for place, width in enumerate(widths))
    for row in table:
        for line in itertools.zip_longest(*map(textwrap.wrap, row, widths), fillvalue=""):
            say(layout.format(*line).rstrip())
