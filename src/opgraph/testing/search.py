"""Tries one property on call after call, and finds the smallest call near the first on which it is false."""

import time
import warnings
from collections.abc import Callable, Iterable
from contextvars import ContextVar

from opgraph.testing.calls.call import Call
from opgraph.testing.properties import Doubt, Fault, NothingToCheck

_DOUBTS_IN_A_ROW = 3

# Is told of each subject and call before it is tried, in case the process does not outlive that.
watcher: ContextVar[Callable[[str, Call], None] | None] = ContextVar("watcher", default=None)


class Search:
    def __init__(self, subject: str, check: Callable[[Call], object]) -> None:
        self.subject, self._check = subject, check
        self.cases = 0  # that passed before any failed
        self.empty_cases = 0  # those among them with an empty input
        self.doubts = 0  # since a call last passed
        self.counterexample: Call | None = None
        self.message = ""

    def attempt(self, call: Call) -> None:
        if self.counterexample is not None:
            return
        try:
            self._run(call)
        except NothingToCheck:
            return
        except Exception as error:
            self.doubts = self.doubts + 1 if isinstance(error, Doubt) else 0
            if self.doubts in (0, _DOUBTS_IN_A_ROW):
                self._record(call, error)
        else:
            self.cases, self.empty_cases, self.doubts = self.cases + 1, self.empty_cases + call.is_empty, 0

    def attempt_until(self, more: int, calls: Iterable[Call]) -> None:
        """Try calls until so many more have passed."""
        goal = self.cases + more
        for call in calls:
            self.attempt(call)
            if self.cases >= goal or self.counterexample is not None:
                return

    def shrink(self, seconds: float) -> None:
        deadline, best = time.process_time() + seconds, None
        while self.counterexample is not None and self.counterexample is not best and not self.doubts:
            best = self.counterexample
            for call in best.neighbours():
                if time.process_time() >= deadline:
                    return
                if call.size < best.size and self._fails(call):
                    break

    def _fails(self, call: Call) -> bool:
        try:
            self._run(call)
        except (NothingToCheck, Doubt):
            return False
        except Exception as error:
            self._record(call, error)
            return True
        return False

    def _run(self, call: Call) -> None:
        if watch := watcher.get():
            watch(self.subject, call)
        with warnings.catch_warnings(action="ignore"):  # many drawn calls are odd enough to earn one
            self._check(call)

    def _record(self, call: Call, error: Exception) -> None:
        self.counterexample = call
        self.message = str(error) if isinstance(error, Fault) else f"{type(error).__name__}: {error}"
