"""Prints names that come from files as text, whatever characters they hold."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from opgraph.drawing.text import printable
from opgraph.errors import Error

if TYPE_CHECKING:
    from rich.console import Console


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def say(line: str = "") -> bool:
    """Print a line of results. Return False if their reader turns out to have left, as `head` does."""
    return _print(printable(line), sys.stdout)  # click's own stream would bypass the one that a progress bar puts there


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


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    result = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not result.is_terminal:
        result.width = 10_000  # a log has no edge at which to fold a name
    return result


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], numbers: Sequence[str] = ()) -> None:
    """Print rows under headings. The columns named in `numbers` are aligned to the right and never folded."""
    from rich.table import Column, Table

    columns = [
        Column(heading, justify="right", no_wrap=True) if heading in numbers else Column(heading, overflow="fold")
        for heading in headings
    ]
    table = Table(*columns, box=None, pad_edge=False, show_header=any(headings))
    for row in rows:
        table.add_row(*map(printable, row))
    screen = console()
    with screen.capture() as captured:
        screen.print(table)
    for line in captured.get().splitlines():
        _print(line.rstrip(), sys.stdout)
