"""Decides which sizes of a function's inputs a plan leaves free."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opgraph.shape_inference.plan_symbols import Numbers, plan_symbol
from opgraph.shape_inference.sizes import Size

_PATIENCE = 4  # patterns, after which sizes that have only happened to agree are no longer taken to


class Slot(NamedTuple):
    """One number of a call: the size of an axis, or an element of an input that holds sizes."""

    input: int
    place: int
    is_declared_free: bool


@dataclass(frozen=True)
class Pattern:
    """For each slot a number, or one of the plan's symbols. Slots with the same symbol must be equal."""

    sizes: tuple[Size, ...]
    firsts: tuple[int, ...]  # for each symbol, its first slot
    fixed: tuple[tuple[int, int], ...]  # slots with their numbers
    repeated: tuple[tuple[int, int], ...]  # slots with the earlier ones that they equal

    def match(self, call: Sequence[int]) -> Numbers | None:
        for slot, number in self.fixed:
            if call[slot] != number:
                return None
        for slot, first in self.repeated:
            if call[slot] != call[first]:
                return None
        numbers = tuple([call[slot] for slot in self.firsts])
        return None if numbers and min(numbers) < 0 else numbers


def exactly(call: Sequence[int]) -> Pattern:
    return Pattern(tuple(call), (), tuple(enumerate(call)), ())


def covering(calls: Sequence[Sequence[int]], slots: Sequence[Slot]) -> Pattern:
    """Return a pattern for the last call. Free are the slots that have changed or are declared free.

    Those that have always been equal share a symbol, so that rules can match a sentence with its mask.
    """
    is_patient = len(calls) <= _PATIENCE
    firsts: dict[Hashable, int] = {}
    sizes: list[Size] = []
    fixed, repeated = [], []
    for at, (slot, seen) in enumerate(zip(slots, zip(*calls, strict=True), strict=True)):
        has_changed = len(set(seen)) > 1
        if seen[-1] < 0 or not (has_changed or slot.is_declared_free or (not is_patient and slot.place == 0)):
            sizes.append(seen[-1])
            fixed.append((at, seen[-1]))
            continue
        key = at if not is_patient else seen if len(set(seen)) > 2 else (seen, slot.place)
        if firsts.setdefault(key, at) != at:
            repeated.append((at, firsts[key]))
        sizes.append(plan_symbol(list(firsts).index(key)))
    return Pattern(tuple(sizes), tuple(firsts.values()), tuple(fixed), tuple(repeated))
