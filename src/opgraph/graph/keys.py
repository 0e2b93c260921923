"""Finds the tensors that a user gives by name or as Values, alone or several together."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

from opgraph.errors import Error
from opgraph.graph.value import Value

if TYPE_CHECKING:
    from opgraph.graph.graph import Graph

Key: TypeAlias = str | Value
Keys: TypeAlias = Key | Iterable[Key]


def as_keys(given: Keys, what: str) -> list[Key]:
    """Return a list. A lone name or Value must not be iterated, which would give its letters or its rows."""
    keys = list(given) if isinstance(given, Iterable) and not isinstance(given, str | Value) else [given]
    for key in keys:
        if not isinstance(key, str | Value):
            raise Error(f"{what} must be names or Values, not a {type(key).__name__}")
    return keys


def find_value(graph: Graph, key: Key) -> Value:
    if isinstance(key, str):
        return graph[key]
    if not isinstance(key, Value) or key.graph is not graph:
        raise Error(f"{key!r} is neither a name nor a Value of this graph, outside its branches and loops")
    return key


def find_values(graph: Graph, given: Keys, what: str) -> list[Value]:
    return [find_value(graph, key) for key in as_keys(given, what)]
