"""The errors that a user can cause."""

import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

TOO_DEEP = (
    "branches and loops are nested too deeply for Python's stack. "
    "Put them one after another, or allow more with sys.setrecursionlimit"
)


class Error(Exception):
    """Anything wrong with a file, a graph, a call or the machine that runs it."""


class RuleError(Error):
    """A call breaks one of its op's rules, which `rule` names."""

    def __init__(self, message: str, rule: str = "") -> None:
        super().__init__(message)
        self.rule = rule


def suggestion(word: object, known: Iterable[str]) -> str:
    """Return a sentence that offers the known words nearest to a mistyped one, if any is near."""
    import difflib

    nearest = difflib.get_close_matches(str(word), list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""


@contextmanager
def deep_nesting_refused() -> Iterator[None]:
    """Around work that recurses once for each branch or loop inside another."""
    try:
        yield
    except (RecursionError, Error) as error:  # A shape function's or a kernel's failure is already an Error.
        if isinstance(error, RecursionError) or isinstance(error.__cause__, RecursionError):
            raise Error(TOO_DEEP) from None
        raise


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        advice = f'In the opgraph checkout, run: pip install ".[{extra}]"'
        raise Error(f"{module} is needed here but does not import ({error}). {advice}") from error
