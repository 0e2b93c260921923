"""Merges the boxes of each name scope into one."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from opgraph.drawing.boxes import Arrow, Box, end_box
from opgraph.errors import Error, suggestion

_READABLE_COUNT = 30


def folded(boxes: Sequence[Box], depth: int | None = None) -> list[Box]:
    """Fold the scopes that lie `depth` levels down, none for 0, and by default those that leave a readable number."""
    scopes = {box: _scopes(box) for box in boxes}
    if depth is None:
        depths = [0, *range(max(map(len, scopes.values()), default=0), 0, -1)]
        counts = {each: len(_groups(scopes, each)) for each in depths}
        depth = min(depths, key=lambda each: abs(math.log((counts[each] or 1) / _READABLE_COUNT)))
    groups = _groups(scopes, depth)
    merged = [_merged(members, scopes[members[0]][:depth]) for members in groups]
    owner = {member: box for members, box in zip(groups, merged, strict=True) for member in members}
    for members, box in zip(groups, merged, strict=True):
        arrows = (Arrow(owner[source], label) for member in members for source, label in member.arrows)
        box.arrows = [arrow for arrow in dict.fromkeys(arrows) if arrow.source is not box]
    return merged


def within(boxes: Sequence[Box], prefix: str) -> list[Box]:
    """Return the boxes whose names start so, and an input for each other box that they read."""
    kept = {box: Box(box.name, box.ops, [], box.kind, box.note) for box in boxes if box.name.startswith(prefix)}
    if not kept:
        known = {scope for box in boxes for scope in _scopes(box)}
        raise Error(f"no node that the outputs need has a name that starts with {prefix!r}.{suggestion(prefix, known)}")
    outside = {
        source: end_box(source.name, "outside", []) for box in kept for source, _ in box.arrows if source not in kept
    }
    drawn = outside | kept
    for old, new in kept.items():
        new.arrows = [Arrow(drawn[source], label) for source, label in old.arrows]
    return list(drawn.values())


def _scopes(box: Box) -> list[str]:
    """Return the scopes around a box, from the outermost. Keras nests with underscores, as in conv2_block1_add/add."""
    if box.kind in ("end", "fault"):
        return []
    path = box.name.rpartition("/")[0]
    return [path[: word.end()] for word in re.finditer(r"[^/_]+", path)] + [box.name]


def _groups(scopes: dict[Box, list[str]], depth: int) -> list[list[Box]]:
    """Only boxes that an arrow joins are merged, since names such as conv_1 and conv_9 share a scope by chance."""
    leaders = {box: box for box in scopes}

    def leader(box: Box) -> Box:
        while leaders[box] is not box:
            leaders[box] = leaders[leaders[box]]
            box = leaders[box]
        return box

    for box, around in scopes.items():
        for source, _ in box.arrows:
            if around[:depth] and around[:depth] == scopes[source][:depth]:
                leaders[leader(box)] = leader(source)
    groups: dict[Box, list[Box]] = {}
    for box in scopes:
        groups.setdefault(leader(box), []).append(box)
    return list(groups.values())


def _merged(members: Sequence[Box], scopes: Sequence[str]) -> Box:
    first = members[0]
    if len(members) == 1:
        return Box(first.name, first.ops, [], first.kind, first.note)
    notes = dict.fromkeys(member.note for member in members if member.note)
    ops = Counter(op for member in members for op in member.ops.elements())
    is_control = any(member.kind == "control" for member in members)
    return Box(scopes[-1], ops, [], "control" if is_control else "scope", "; ".join(notes))
