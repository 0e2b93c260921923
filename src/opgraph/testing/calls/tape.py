"""The source of a generator's choices."""

from collections.abc import Sequence
from typing import Any


class Tape:
    """Turns bytes into choices, a smaller byte into a simpler one.

    Hypothesis draws and shrinks the whole tape as one value, which costs far less than a draw for each choice.
    """

    def __init__(self, content: bytes) -> None:
        self._content, self.used = content, 0

    def pick(self, options: Sequence[Any]) -> Any:
        byte = self._content[self.used] if self.used < len(self._content) else 0
        self.used += 1
        return options[byte * len(options) >> 8]
