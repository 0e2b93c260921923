"""The boxes of a drawing, and the arrows between them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Kind = Literal["op", "end", "control", "fault", "scope"]


class Arrow(NamedTuple):
    source: Box
    label: str


@dataclass(eq=False)
class Box:
    name: str
    ops: Counter[str]
    arrows: list[Arrow] = field(default_factory=list)  # those that lead to it
    kind: Kind = "op"
    note: str = ""


def end_box(name: str, role: str, arrows: list[Arrow]) -> Box:
    """Return the box of an input or an output, which is never folded."""
    return Box(name, Counter([role]), arrows, "end")
