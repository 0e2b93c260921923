"""Three-valued logic: a statement about symbolic sizes is true, false or undecided."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from typing import Any, NamedTuple, Protocol, TypeAlias


class NotKnownYet(Exception):  # noqa: N818  (inference catches it and leaves the shape unknown)
    """A shape function needed a number, a rank or a truth that only a run can give."""

    def __init__(self) -> None:
        super().__init__()
        if (listening := referee.get()) is not None:
            listening.give_up()


class Undecided(Enum):
    UNDECIDED = "undecided"

    def __bool__(self) -> bool:
        # Code that branches on it would be guessing.
        raise NotKnownYet


UNDECIDED = Undecided.UNDECIDED
Truth: TypeAlias = bool | Undecided


class Comparison(NamedTuple):
    """left == right, or else left >= right."""

    left: Any
    right: Any
    is_equality: bool


class Referee(Protocol):
    """Hears of all that symbolic sizes leave open, so that a plan knows what to check once it has numbers."""

    def decide(self, comparison: Comparison) -> Truth: ...

    def give_up(self) -> None:
        """Note that some code raised NotKnownYet."""


referee: ContextVar[Referee | None] = ContextVar("referee", default=None)


@contextmanager
def refereed_by(listening: Referee | None) -> Iterator[None]:
    token = referee.set(listening)
    try:
        yield
    finally:
        referee.reset(token)


def left_open(comparison: Comparison) -> Truth:
    listening = referee.get()
    return UNDECIDED if listening is None else listening.decide(comparison)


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
