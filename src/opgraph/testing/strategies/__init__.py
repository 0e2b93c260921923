"""The `strategy` of each irregular op, by family.

A strategy is a function of Hypothesis's `draw` and of the name of the rule to break, which is None for a valid call.
It returns a sketch: a dict of the parts of a call that it wants to choose.

    an attribute's name: its value
    an input's tag: a shape or an array; a list of those for a variadic input; None to leave out an optional one
    a letter of a pattern: its size, or a tuple of sizes for a run
    a type variable: a dtype

The rest is drawn from the declaration. The solver then changes sizes and attributes until the rules hold, or until
the wanted one breaks, so a strategy need only break those rules that no such change can reach.
"""

from typing import Any, TypeAlias

from hypothesis import strategies as st

Sketch: TypeAlias = dict[str, Any]

SIZES = st.sampled_from((1, 2, 3, 2, 4, 5, 3, 1, 6, 0))


def shapes(least_rank: int = 0, most_rank: int = 4) -> st.SearchStrategy[tuple[int, ...]]:
    """Return a strategy for small shapes, a few of them empty."""
    return st.integers(least_rank, most_rank).flatmap(lambda rank: st.tuples(*[SIZES] * rank))


def axes(rank: int) -> st.SearchStrategy[int]:
    """Return a strategy for an axis, counted from either end."""
    return st.integers(-rank, rank - 1)
