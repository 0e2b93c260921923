"""Places a segment's tensors in one arena, so that those which are never alive together share memory."""

import bisect
import math
from collections.abc import Collection, Sequence

from opgraph.kernels.tasks import Control, Step, Tensor


class _Arena:
    """A best-fit allocator of offsets."""

    def __init__(self) -> None:
        self.size = 0
        self._free: list[tuple[int, int]] = []  # (start, end), in order and never adjacent

    def take(self, nbytes: int) -> int:
        free, best, least = self._free, -1, math.inf
        for place, (start, end) in enumerate(free):
            if nbytes <= end - start < least:
                best, least = place, end - start
        if best < 0:
            start = free.pop()[0] if free and free[-1][1] == self.size else self.size
            self.size = start + nbytes
        elif least == nbytes:
            start = free.pop(best)[0]
        else:
            start, end = free[best]
            free[best] = start + nbytes, end
        return start

    def give_back(self, start: int, nbytes: int) -> None:
        free, end = self._free, start + nbytes
        place = bisect.bisect(free, (start, end))
        if place < len(free) and free[place][0] == end:
            end = free.pop(place)[1]
        if place and free[place - 1][1] == start:
            place -= 1
            start = free.pop(place)[0]
        free.insert(place, (start, end))


def _lifetimes(steps: Sequence[Step], outside: Collection[Tensor]) -> tuple[list[list[Tensor]], dict[Tensor, int]]:
    """Return the tensors that each step is the first to touch, and the last step that needs each."""
    births: list[list[Tensor]] = []
    last: dict[Tensor, int] = {}
    loops: list[tuple[int, set[Tensor]]] = []  # the start of each open loop, and the tensors that are older
    for number, step in enumerate(steps):
        born = []
        for root in (*step.reads, *step.writes, step.scratch) if step.scratch else (*step.reads, *step.writes):
            while root.base is not None:
                root = root.base
            if root.constant is None and root not in outside:
                if root not in last:
                    born.append(root)
                last[root] = number
        births.append(born)
        if step.launch is Control.WHILE:
            loops.append((number, set(last)))
        elif step.launch is Control.END_WHILE:
            start, older = loops.pop()
            last.update({root: number for root in older if last[root] >= start})  # The next turn needs them again.
    return births, last


def place(steps: Sequence[Step], alignment: int, outside: Collection[Tensor] = ()) -> tuple[dict[Tensor, int], int]:
    """Return the offset of each tensor that owns memory and is not `outside`, and the size of the arena."""
    births, last = _lifetimes(steps, outside)
    deaths: list[list[Tensor]] = [[] for _ in steps]
    for root, number in last.items():
        deaths[number].append(root)
    arena = _Arena()
    offsets: dict[Tensor, int] = {}
    rounded: dict[Tensor, int] = {}
    for step, born, dying in zip(steps, births, deaths, strict=True):
        for written, read in step.may_overwrite.items():
            root = read.root
            is_free = written in born and root in dying and root in offsets
            if (
                is_free
                and written.nbytes == read.nbytes == root.nbytes
                and [x.root for x in step.reads].count(root) == 1
            ):
                offsets[written], rounded[written] = offsets[root], rounded[root]
                born.remove(written)
                dying.remove(root)
        for root in born:
            nbytes = rounded[root] = (-(-root.nbytes // alignment) or 1) * alignment
            offsets[root] = arena.take(nbytes)
        for root in dying:
            arena.give_back(offsets[root], rounded[root])
    return offsets, arena.size
