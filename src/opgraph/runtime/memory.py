"""Places a segment's tensors in one arena, so that those which are never alive together share memory."""

import bisect
from collections.abc import Sequence

from opgraph.kernels.tasks import Step, Tensor


class _Arena:
    """A best-fit allocator of offsets."""

    def __init__(self, alignment: int) -> None:
        self.size, self._alignment = 0, alignment
        self._free: list[tuple[int, int]] = []  # (start, end), in order and never adjacent

    def take(self, nbytes: int) -> int:
        nbytes = self._rounded(nbytes)
        fitting = [block for block in self._free if block[1] - block[0] >= nbytes]
        if fitting:
            start, end = block = min(fitting, key=lambda block: block[1] - block[0])
            place = self._free.index(block)
            self._free[place : place + 1] = [(start + nbytes, end)] * (start + nbytes < end)
            return start
        start = self._free.pop()[0] if self._free and self._free[-1][1] == self.size else self.size
        self.size = start + nbytes
        return start

    def give_back(self, start: int, nbytes: int) -> None:
        end = start + self._rounded(nbytes)
        place = bisect.bisect(self._free, (start, end))
        if place < len(self._free) and self._free[place][0] == end:
            end = self._free.pop(place)[1]
        if place and self._free[place - 1][1] == start:
            place -= 1
            start = self._free.pop(place)[0]
        self._free.insert(place, (start, end))

    def _rounded(self, nbytes: int) -> int:
        return max(-(-nbytes // self._alignment), 1) * self._alignment


def _placed_roots(step: Step) -> list[Tensor]:
    touched = (*step.reads, *step.writes, *([step.scratch] if step.scratch else []))
    roots = dict.fromkeys(tensor.root for tensor in touched)
    return [root for root in roots if root.constant is None and not root.external]


def place(steps: Sequence[Step], alignment: int) -> tuple[dict[Tensor, int], int]:
    """Return the offset of each tensor that owns memory, and the size of the arena."""
    last_step = {root: number for number, step in enumerate(steps) for root in _placed_roots(step)}
    arena = _Arena(alignment)
    offsets: dict[Tensor, int] = {}
    for number, step in enumerate(steps):
        roots = _placed_roots(step)
        dying = [root for root in roots if last_step[root] == number]
        for written, read in step.may_overwrite.items():
            is_new = written in roots and written not in offsets
            is_read_once = sum(tensor.root is read.root for tensor in step.reads) == 1
            same_size = written.nbytes == read.nbytes == read.root.nbytes
            if is_new and read.root in dying and read.root in offsets and is_read_once and same_size:
                offsets[written] = offsets[read.root]
                dying.remove(read.root)
        for root in roots:
            if root not in offsets:
                offsets[root] = arena.take(root.nbytes)
        for root in dying:
            arena.give_back(offsets[root], root.nbytes)
    return offsets, arena.size
