"""Writes a file whole or not at all."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from opgraph.errors import Error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, whose file takes the place of `path` if nothing is raised.

    The old file is never opened, so arrays that map it keep their values.
    """
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise Error(f"cannot write {path}: it is {'a folder' if target.is_dir() else 'not a regular file'}")
        with tempfile.TemporaryDirectory(prefix=".opgraph-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.touch()
            mode = (target if target.exists() else draft).stat().st_mode
            yield draft
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            draft.chmod(stat.S_IMODE(mode))
            draft.replace(target)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror or error}") from error
