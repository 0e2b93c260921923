"""Stops the import of a file that asks for too much."""

from collections.abc import Iterator
from contextlib import contextmanager

from opgraph.errors import Error
from opgraph.options import Limits


class LimitError(Error):
    """Unlike a fault in one node, it stops the whole import."""

    def __init__(self, problem: str, limits: Limits, limit: str) -> None:
        advice = f"Pass limits=opgraph.Limits({limit}=...) to allow more"
        super().__init__(f"{problem}, which is past the limit of {getattr(limits, limit):,}. {advice}")


class Budget:
    """Counts an import's nodes, and how deep it is in branches, loops and calls."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._nodes = self._depth = 0

    @property
    def is_at_top(self) -> bool:
        return not self._depth

    def expect_nodes(self, count: int) -> None:
        """Refuse at once a file whose calls would add up to too many nodes."""
        if count > self._limits.nodes:
            raise LimitError(f"the graph has {count:,} nodes, counting those of each call", self._limits, "nodes")

    def count_nodes(self, count: int, name: str) -> None:
        """Note nodes that are about to be made."""
        self._nodes += count
        if self._nodes > self._limits.nodes:
            raise LimitError(f'with "{name}", the graph has {self._nodes:,} nodes', self._limits, "nodes")

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth >= self._limits.nesting:
            raise LimitError(f"branches, loops and calls are nested {self._depth + 1} deep", self._limits, "nesting")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
