"""Writes a file whole or not at all."""

import os
import signal
import stat
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from opgraph.errors import Error

_ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]
_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, whose file takes the place of `path` if nothing is raised.

    The old file is never opened, so arrays that map it keep their values.
    """
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise Error(f"cannot write {path}: it is {'a folder' if target.is_dir() else 'not a regular file'}")
        # A rename asks only for the right to write the folder, and root may write anything.
        if target.exists() and not (target.stat().st_mode & _WRITABLE and os.access(target, os.W_OK)):
            raise Error(f"cannot write {path}: it is read-only")
        with _unwinding_on_signals(), tempfile.TemporaryDirectory(prefix=".opgraph-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.touch()
            mode = (target if target.exists() else draft).stat().st_mode
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.chmod(stat.S_IMODE(mode))
            draft.replace(target)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Let the block clean up before a signal ends the process. A signal that the program handles is left to it."""
    received: list[int] = []

    def unwind(number: int, _: object) -> NoReturn:
        received.append(number)
        raise SystemExit(128 + number)

    may_handle = threading.current_thread() is threading.main_thread()
    taken = [number for number in _ENDING_SIGNALS if may_handle and signal.getsignal(number) is signal.SIG_DFL]
    for number in taken:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
