"""What to tell the user about an op that has no translation."""

import re

_REASONS = {
    r"Variable(V2)?|VarHandleOp|ReadVariableOp|ResourceGather(Nd)?|TemporaryVariable": (
        "the graph has variables, so freeze it first (see docs/importing.md)"
    ),
    r"(Resource)?(Sparse)?Apply.*|Assign.*": "it updates a variable, and a frozen graph has none",
    r"(Read|Write)File|Save.*|Restore.*|MatchingFiles|Reader.*": "a graph may not read or write files",
    r"(Eager)?PyFunc.*": "a graph may not run code",
}


def why_unsupported(op: str) -> str:
    return next((reason for pattern, reason in _REASONS.items() if re.fullmatch(pattern, op)), "unknown op")
