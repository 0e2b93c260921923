"""Hypothesis strategies for the calls to an op, derived from its declaration."""

from collections.abc import Iterator
from functools import cache
from random import Random
from typing import Any

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from opgraph.dtypes import FLOAT32, FLOAT64, DType
from opgraph.errors import Error, suggestion
from opgraph.registry import dispatch
from opgraph.registry.schema import Op, Rule
from opgraph.registry.table import find_op
from opgraph.testing.arrays import FLAVOURS, array_for
from opgraph.testing.call import VIEWS, Call
from opgraph.testing.draft import Draft, first_draft, with_sketch
from opgraph.testing.moves import shrinking_moves
from opgraph.testing.solver import breaks_first, solve
from opgraph.testing.tape import Tape

_LAST_PICKS = 5  # the flavour, the view, the spelling of attributes and two seeds


def as_op(op: Op | str) -> Op:
    return find_op(op) if isinstance(op, str) else op


def valid_calls(op: Op | str, *, smooth: bool = False) -> st.SearchStrategy[Call]:
    """Return a strategy for calls that keep all of an op's rules.

    With `smooth` they suit finite differences: their floats are the widest allowed, and none tie or are extreme.
    """
    if smooth:
        return _calls(as_op(op), None, ("smooth",), (FLOAT64, FLOAT32))
    return _calls(as_op(op), None, FLAVOURS, ())


def breaking_calls(op: Op | str, rule: str) -> st.SearchStrategy[Call]:
    """Return a strategy for calls that are a few steps from a valid one, and break just the named rule."""
    rules = {each.name: each for each in as_op(op).rules}
    if rule not in rules:
        raise Error(f"{as_op(op).name} has no rule {rule!r}.{suggestion(rule, rules)}")
    return _calls(as_op(op), rules[rule], ("round",), ())


@st.composite
def _calls(
    draw: st.DrawFn, op: Op, breaking: Rule | None, flavours: tuple[str, ...], favoured: tuple[DType, ...]
) -> Call:
    tape = Tape(draw(_tapes(op)))
    draft = first_draft(op, tape.pick, favoured)
    flavour, view, is_brief = tape.pick(flavours), tape.pick(("dense",) * 2 + tuple(VIEWS)), tape.pick((True, False))
    search, seed = Random(tape.pick(range(256))), tape.pick(range(256))
    if op.strategy is not None:
        strategy = dispatch.resolve(op, op.strategy, "testing.strategies")
        # A rule that refuses what the strategy takes for valid may well be too strict, so that call goes first.
        usual = with_sketch(draft, strategy(draw, None))
        is_kept = breaking is None or breaks_first(usual, breaking)
        draft = usual if is_kept else with_sketch(draft, strategy(draw, breaking and breaking.name))
    elif breaking is not None:
        draft = solve(draft, search) or draft  # so that the call ends up just past the rule's edge
    solved = solve(draft, search, breaking)
    if solved is None:
        reject()

    def finished(draft: Draft) -> Call:
        def neighbours() -> Iterator[Call]:
            mended = (solve(draft.changed(move), Random(0), breaking) for move in shrinking_moves(draft))
            return (finished(each) for each in mended if each is not None)

        arrays = _arrays(draft, flavour, np.random.default_rng(seed))
        return Call(op, arrays, _brief(draft) if is_brief else draft.attrs, view, neighbours)

    return finished(solved)


@cache
def _tapes(op: Op) -> st.SearchStrategy[bytes]:
    blank = Tape(b"")
    first_draft(op, blank.pick)
    return st.binary(min_size=blank.used + _LAST_PICKS, max_size=blank.used + _LAST_PICKS)


def _arrays(draft: Draft, flavour: str, random: np.random.Generator) -> tuple[Any, ...]:
    arrays = []
    for port, key, type_ in draft.inputs():
        given = draft.arrays.get(key)
        if type_ is None or (given is not None and given.shape == type_.shape):
            arrays.append(given)
        elif port.is_list:
            raise Error(f"{draft.op.name} needs a strategy that gives the list {port.tag}")
        else:
            arrays.append(array_for(draft, port, type_, flavour, random))
    return tuple(arrays)


def _brief(draft: Draft) -> dict[str, Any]:
    """Return the attributes as a person would write them: no defaults, and one number for equal entries."""
    op, attrs = draft.op, {}
    for attr in op.attrs:
        value = draft[attr.name]
        is_rank_known = any(
            [token for token in port.tokens if "*" in token] == [f"*{attr.per}"] and not port.optional
            for port in op.inputs
        )
        if is_rank_known and isinstance(value, tuple) and len(set(np.ravel(value).tolist())) == 1:
            value = int(np.ravel(value)[0])
        if attr.required or value != attr.default:
            attrs[attr.name] = value
    return attrs
