"""The errors that a user can cause."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class Error(Exception):
    """Anything wrong with a file, a graph, a call or the machine that runs it."""


class RuleError(Error):
    """A call breaks one of its op's rules, which `rule` names."""

    def __init__(self, message: str, rule: str = "") -> None:
        super().__init__(message)
        self.rule = rule


def suggestion(word: object, known: Iterable[str]) -> str:
    """Return a sentence that offers the known words nearest to a mistyped one, if any is near."""
    nearest = difflib.get_close_matches(str(word), list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        advice = f'In the opgraph checkout, run: pip install ".[{extra}]"'
        raise Error(f"{module} is needed here but does not import ({error}). {advice}") from error
