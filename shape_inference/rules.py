"""How a `shape_fn` reports on its op's named rules."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from opgraph.shape_inference.truth import UNDECIDED, Truth

_waived: ContextVar[str | None] = ContextVar("waived_rule", default=None)


class BrokenRule(Exception):  # noqa: N818  (inference turns it into a RuleError that names the node)
    """A rule is false. `statement` is given for the rules that a declaration implies without naming."""

    def __init__(self, rule: str, detail: str, statement: str = "") -> None:
        super().__init__(detail)
        self.rule, self.detail, self.statement = rule, detail, statement


def require(rule: str, truth: Truth, detail: str) -> None:
    """Fail under a rule's name if it is false. An undecided rule is checked again when the sizes are known."""
    if truth is not UNDECIDED and not truth and rule != _waived.get():
        raise BrokenRule(rule, detail)


@contextmanager
def waiving(rule: str) -> Iterator[None]:
    """Let shape functions go on past one rule, so that a check can see what they would declare without it."""
    token = _waived.set(rule)
    try:
        yield
    finally:
        _waived.reset(token)
