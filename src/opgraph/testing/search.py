"""Lets Hypothesis look for an example on which a property is false, and shrink it."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import Flaky, Unsatisfiable

from opgraph.testing.properties import Fault

Example = TypeVar("Example")


class _OutOfTime(BaseException):
    """Ends shrinking. Hypothesis would take an ordinary exception for one more failure."""


@dataclass
class Outcome(Generic[Example]):
    cases: int = 0  # that passed before any failed
    counterexample: Example | None = None
    message: str = ""


def search(
    examples: st.SearchStrategy[Example],
    check: Callable[[Example], object],
    count: int,
    seed: int,
    shrink_seconds: float,
    size: Callable[[Example], float],
) -> Outcome[Example]:
    outcome: Outcome[Example] = Outcome()
    deadline = None

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(examples)
    def attempt(example: Example) -> None:
        nonlocal deadline
        if deadline is not None and time.process_time() >= deadline:
            raise _OutOfTime
        try:
            check(example)
        except Exception as error:
            deadline = deadline or time.process_time() + shrink_seconds
            if outcome.counterexample is None or size(example) <= size(outcome.counterexample):
                outcome.counterexample = example
                outcome.message = str(error) if isinstance(error, Fault) else f"{type(error).__name__}: {error}"
            raise Fault from None
        outcome.cases += deadline is None

    with contextlib.suppress(Fault, Flaky, Unsatisfiable, _OutOfTime):
        attempt()
    return outcome
