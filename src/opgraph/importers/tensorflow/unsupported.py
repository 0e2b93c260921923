"""What to tell the user about an op that has no translation."""

import re

_REASONS = {
    r"WriteFile|Save.*|Restore.*|MatchingFiles|Reader.*": "a graph may not read or write files",
    r"(Eager)?PyFunc.*": "a graph may not run code",
}


def why_unsupported(op: str) -> str:
    return next((reason for pattern, reason in _REASONS.items() if re.fullmatch(pattern, op)), "unknown op")
