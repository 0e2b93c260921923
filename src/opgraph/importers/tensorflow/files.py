"""Opens the files of a model, and names the one that is at fault."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from opgraph.errors import Error

DAMAGED = "Download or export it again"

_LFS_POINTER = re.compile(rb"version https://git-lfs\S*\s+oid ")


class FileError(Error):
    """Unlike a fault in one node, it stops the whole import."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"the file {path} {problem}")


@contextmanager
def opened(path: Path) -> Iterator[BufferedReader]:
    try:
        if not path.is_file():  # a pipe would block
            raise FileError(path, "is not a regular file" if path.exists() else "is missing. Copy the whole model")
        with path.open("rb") as file:
            if _LFS_POINTER.match(file.peek()):
                raise FileError(path, "is a Git LFS pointer, not the file itself. Run `git lfs pull` to fetch that")
            yield file
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror or error}") from error
