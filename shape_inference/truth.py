"""Three-valued logic: a statement about symbolic sizes is true, false or undecided."""

from collections.abc import Iterable
from enum import Enum
from typing import TypeAlias


class NotKnownYet(Exception):  # noqa: N818  (inference catches it and leaves the shape unknown)
    """A shape function needed a number, a rank or a truth that only a run can give."""


class Undecided(Enum):
    UNDECIDED = "undecided"

    def __bool__(self) -> bool:
        # Code that branches on it would be guessing.
        raise NotKnownYet


UNDECIDED = Undecided.UNDECIDED
Truth: TypeAlias = bool | Undecided


def negated(truth: Truth) -> Truth:
    return UNDECIDED if truth is UNDECIDED else not truth


def all_of(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        if truth is UNDECIDED:
            result = UNDECIDED
        elif not truth:
            return False
    return result


def any_of(truths: Iterable[Truth]) -> Truth:
    return negated(all_of(map(negated, truths)))
