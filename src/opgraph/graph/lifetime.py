"""Frees the arrays of a graph as soon as it is dropped.

A graph holds its values, and a value must keep its graph usable, so counting references can free neither. Python's
cycle collector could, but it runs by the number of objects and not by their size, so dropped models would pile up.

So nodes do not hold the graph that the user holds. They hold its twin, which shares all its attributes, and answers
for it once it is dropped. At that moment the cycles are cut, unless something outside still holds a part of the graph.
"""

import gc
import sys
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any, Self

import numpy as np

from opgraph.graph.value import Node, Value
from opgraph.system import trim_heap

_LARGE = 1 << 20  # bytes of arrays; a graph with fewer can wait for the collector
_CONTAINERS = frozenset({list, tuple, dict, defaultdict, set})


class NodeOwner:
    """The part of a Graph that knows when it is dropped."""

    nodes: list[Node]
    _parent: "NodeOwner | None"

    def __init__(self: Self) -> None:
        self.twin: Self = object.__new__(type(self))
        self.twin.__dict__ = self.__dict__
        self._original: weakref.ref[Self] = weakref.ref(self, partial(_on_drop, weakref.ref(self.twin)))

    def current(self) -> Self:
        """Return the one object that stands for this graph now."""
        return self._original() or self.twin


# Twins of graphs that are still in use, or too small for a sweep of their own. Scratch graphs among these may hold
# values of a large one, so a sweep looks at them all together.
_dropped: set[weakref.ref[Any]] = set()


def _on_drop(twin: weakref.ref[Any], _: object) -> None:
    if sys.is_finalizing() or twin() is None:
        return
    is_large = _is_large_root(twin())  # A variable that held the twin would count as a use of it.
    _dropped.add(weakref.ref(twin(), _dropped.discard))
    if is_large:
        _sweep()
        trim_heap()


def _is_large_root(graph: NodeOwner | None) -> bool:
    nodes = [] if graph is None or graph._parent is not None else list(graph.nodes)
    for node in nodes:
        if node.op.structural:
            nodes += (inner for subgraph in node.subgraphs for inner in subgraph.nodes)
    arrays = (node.attrs.get("array") for node in nodes)
    return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray)) >= _LARGE


def _sweep() -> None:
    """Cut the cycles of the dropped graphs that nothing else can reach."""
    twins = list(filter(None, [reference() for reference in _dropped.copy()]))
    parts, references = _reachable(twins)
    references.update({id(vars(twin)): sys.maxsize for twin in twins})  # An original holds these while it dies.
    del twins
    parts.append(object())  # shows how many references the counting itself adds
    counts = list(map(sys.getrefcount, parts))
    held = [part for part, count in zip(parts, counts, strict=True) if count - counts[-1] > references[id(part)]]
    in_use = set(map(id, _reachable(held)[0]))
    for part in parts:
        if id(part) in in_use:
            continue
        if isinstance(part, Node):
            part.rewire((), {})
            part.control, part.outputs = (), ()
        elif isinstance(part, NodeOwner):
            vars(part).clear()


def _reachable(starts: Iterable[Any]) -> tuple[list[Any], Counter[int]]:
    """Return the graphs, nodes, values and containers that these lead to, and how often they refer to each, by id."""
    found = {id(start): start for start in starts}
    references: Counter[int] = Counter()
    newest = list(found.values())
    while newest:
        parts = [part for part in gc.get_referents(*newest) if _is_part(part)]
        references.update(map(id, parts))
        unseen = {id(part): part for part in parts if id(part) not in found}
        found |= unseen
        newest = list(unseen.values())
    return list(found.values()), references


def _is_part(thing: Any) -> bool:
    return type(thing) in _CONTAINERS or isinstance(thing, (Node, Value, NodeOwner))
