"""Tells the graph that a symbolic size was read from, so that a call with no other Value can still add a node."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from opgraph.shape_inference.sizes import Expression, Shape

if TYPE_CHECKING:
    from opgraph.graph.graph import Graph

# By a symbol's identity, as two graphs may each have a "T". Copies of a graph share theirs, and the last one read wins.
_owners: WeakValueDictionary[int, Graph] = WeakValueDictionary()


def note_owner(shape: Shape | None, graph: Graph) -> None:
    for size in shape or ():
        if isinstance(size, Expression):
            for symbol in size.symbols:
                _owners[id(symbol)] = graph


def owner_among(things: Iterable[Any]) -> Graph | None:
    """Return the graph of the first symbolic size in arguments, or in sequences of them."""
    for thing in things:
        if isinstance(thing, Expression):
            found = next((_owners[id(symbol)] for symbol in thing.symbols if id(symbol) in _owners), None)
        else:
            found = owner_among(thing) if isinstance(thing, list | tuple) else None
        if found is not None:
            return found
    return None
