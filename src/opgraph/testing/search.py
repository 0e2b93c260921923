"""Lets Hypothesis look for a call on which a property is false, and finds the smallest such call near it."""

import contextlib
import time
import warnings
from collections.abc import Callable

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import Flaky, Unsatisfiable

from opgraph.testing.call import Call
from opgraph.testing.properties import Fault, NothingToCheck


class _OutOfTime(BaseException):
    """Ends shrinking. Hypothesis would take an ordinary exception for one more failure."""


class Search:
    def __init__(self, check: Callable[[Call], object], shrink_seconds: float) -> None:
        self.cases = 0  # that passed before any failed
        self.counterexample: Call | None = None
        self.message = ""
        self._check, self._shrink_seconds = check, shrink_seconds
        self._deadline = float("inf")

    def run(self, calls: st.SearchStrategy[Call], count: int, seed: int) -> None:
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
        @hypothesis.given(calls)
        def attempt(call: Call) -> None:
            if (fails := self._fails(call)) is None:
                hypothesis.reject()
            if fails:
                raise Fault
            self.cases += self.counterexample is None

        with contextlib.suppress(Fault, Flaky, Unsatisfiable, _OutOfTime):
            attempt()
        # Hypothesis shrinks the sizes that were drawn, and the solver may have raised them since.
        self._deadline = time.process_time() + self._shrink_seconds / 2
        with contextlib.suppress(_OutOfTime):
            while (best := self.counterexample) and any(
                c.size < best.size and self._fails(c) for c in best.neighbours()
            ):
                pass

    def _fails(self, call: Call) -> bool | None:
        if time.process_time() >= self._deadline:
            raise _OutOfTime
        try:
            with warnings.catch_warnings(action="ignore"):  # many drawn calls are odd enough to earn one
                self._check(call)
        except NothingToCheck:
            return None
        except Exception as error:
            self._deadline = min(self._deadline, time.process_time() + self._shrink_seconds / 2)
            if self.counterexample is None or call.size <= self.counterexample.size:
                self.counterexample = call
                self.message = str(error) if isinstance(error, Fault) else f"{type(error).__name__}: {error}"
            return True
        return False
