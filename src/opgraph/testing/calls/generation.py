"""Small calls to an op, derived from its declaration: as Hypothesis strategies, and as seeded samples."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from random import Random
from typing import Any, NamedTuple

import hypothesis
import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from opgraph.dtypes import FLOAT32, FLOAT64, DType
from opgraph.errors import Error, suggestion
from opgraph.queries import Schema, as_op
from opgraph.registry import dispatch
from opgraph.registry.attributes import leaves
from opgraph.registry.schema import Op, Rule
from opgraph.testing.calls.arrays import FLAVOURS, ROUND, SMOOTH, Flavour, array_for
from opgraph.testing.calls.call import VIEWS, Call
from opgraph.testing.calls.draft import Draft, first_draft, with_sketch
from opgraph.testing.calls.moves import conjuncts, shrinking_moves
from opgraph.testing.calls.solver import MOST_MOVES, breaks_first, solve
from opgraph.testing.calls.tape import Tape
from opgraph.testing.calls.variables import variables_of

WIDEST = (FLOAT64, FLOAT32)

_LAST_PICKS = 5  # the flavour, the view, the spelling of attributes and two seeds
_FEW_MOVES = 60  # where another start costs less than a long search
_MISSES_IN_A_ROW = 25  # drafts that the solver gives up on, after which a sample ends


class Style(NamedTuple):
    """What a call has beyond its draft."""

    flavour: Flavour = SMOOTH
    view: str = "dense"
    is_brief: bool = True
    seed: int = 0


class Drawn(NamedTuple):
    draft: Draft
    style: Style
    breaking: Rule | None = None

    def call(self) -> Call:
        draft, style = self.draft, self.style
        arrays, recipes = zip(*_arrays(draft, style), strict=True)
        attrs = _brief(draft) if style.is_brief else draft.attrs
        return Call(draft.op, arrays, attrs, style.view, self._neighbours, recipes, self._oddity())

    def _neighbours(self) -> Iterator[Call]:
        draft, style, breaking = self
        for move in shrinking_moves(draft):
            if not (draft.arrays and draft.chosen.intersection(move)):
                mended = solve(draft.changed(move), Random(0), breaking, keeps=lambda _: True, most_moves=_FEW_MOVES)
                if mended is not None:
                    yield Drawn(mended, style, breaking).call()
        for simpler in style._replace(flavour=ROUND), style._replace(view="dense"), style._replace(is_brief=True):
            yield Drawn(draft, simpler, breaking).call()

    def _oddity(self) -> float:
        """Far less than an element, so that it only orders calls of one shape."""
        flavour, view, is_brief, _ = self.style
        odd: float = (flavour != ROUND) + (view != "dense") + (not is_brief)
        for name, variable in variables_of(self.draft.op).items():
            for entry in () if variable.is_size else leaves(self.draft[name]):
                if entry is not None and entry != variable.options[0]:
                    odd += 1 + (abs(entry) / 100 if isinstance(entry, int) else 0)
        return odd / 10_000


def valid_calls(op: Op | Schema | str, *, smooth: bool = False) -> st.SearchStrategy[Call]:
    """Return a strategy for calls that keep all of an op's rules.

    With `smooth` they suit finite differences: their floats are the widest allowed, and none tie or are extreme.
    """
    return _calls(as_op(op), None, smooth)


def breaking_calls(op: Op | Schema | str, rule: str) -> st.SearchStrategy[Call]:
    """Return a strategy for calls that are a few steps from a valid one, and break just the named rule."""
    rules = {each.name: each for each in as_op(op).rules}
    if rule not in rules:
        raise Error(f"{as_op(op).name} has no rule {rule!r}.{suggestion(rule, rules)}")
    return _calls(as_op(op), rules[rule], smooth=False)


def sample(op: Op, count: int, random: Random, breaking: Rule | None = None) -> Iterator[Drawn]:
    """Yield up to `count` calls. The first is the simplest. Hypothesis is slow, so it serves only an op's strategy."""
    sketches = itertools.cycle(_sketches(op, breaking, count, random.getrandbits(32)) if op.strategy else [[]])
    misses, content = 0, b""
    for own in sketches:
        if not count or misses == _MISSES_IN_A_ROW:
            return
        drawn = _drawn(op, Tape(content), own, breaking, FLAVOURS, ())
        content = random.randbytes(_tape_length(op))
        count, misses = (count, misses + 1) if drawn is None else (count - 1, 0)
        if drawn is not None:
            yield drawn


def declared_examples(op: Op) -> Iterator[Draft]:
    """Yield the calls that the op lists. What one leaves out has its default."""
    defaults = {attr.name: attr.default for attr in op.attrs if not attr.required}
    for example in op.examples:
        draft = solve(
            with_sketch(first_draft(op, Tape(b"").pick), {**defaults, **example}), Random(0), keeps=bool, most_moves=1
        )
        if draft is None:
            raise Error(f"the example {dict(example)} breaks a rule, or is too large")
        yield draft


def broken_from(valid: Sequence[Drawn], rule: Rule, count: int, random: Random) -> Iterator[Drawn]:
    """Yield calls that break a rule: those of the op's strategy, and those that the solver finds near valid ones."""
    op = valid[0].draft.op
    if op.strategy is not None:
        yield from sample(op, count, random, rule)
        if rule.holds is None or any(drawn.draft.arrays for drawn in valid):
            return
    filled = [drawn for drawn in valid if 0 not in drawn.draft.elements] or valid  # an empty call proves little
    # Each condition that a rule joins with `and` may be needless, so each is broken alone in its turn.
    parts = len(conjuncts(rule.holds or "0"))
    turns, misses = itertools.cycle([*range(parts), None] if parts > 1 else [None]), 0
    while count and misses < _MISSES_IN_A_ROW:
        start = random.choice(filled if count % 4 else valid)
        draft = solve(start.draft, random, rule, most_moves=_FEW_MOVES if misses < 5 else MOST_MOVES, part=next(turns))
        count, misses = (count, misses + 1) if draft is None else (count - 1, 0)
        if draft is not None:
            yield Drawn(draft, start.style._replace(flavour=ROUND), rule)


@st.composite
def _calls(draw: st.DrawFn, op: Op, breaking: Rule | None, smooth: bool) -> Call:
    tape = Tape(draw(st.binary(min_size=_tape_length(op), max_size=_tape_length(op))))
    sketches = draw(_own_strategy(op, breaking)) if op.strategy else []
    drawn = _drawn(op, tape, sketches, breaking, (SMOOTH,) if smooth else FLAVOURS, WIDEST if smooth else ())
    if drawn is None:
        hypothesis.reject()
    return drawn.call()


@st.composite
def _own_strategy(draw: st.DrawFn, op: Op, breaking: Rule | None) -> list[Mapping[str, Any]]:
    """Draw the sketch of a valid call, and then that of one which breaks the rule."""
    strategy: Callable[..., Mapping[str, Any]] = dispatch.resolve(op, str(op.strategy), "testing.strategies")
    return [strategy(draw, name) for name in ([None] if breaking is None else [None, breaking.name])]


def _sketches(op: Op, breaking: Rule | None, count: int, seed: int) -> list[list[Mapping[str, Any]]]:
    found = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(_own_strategy(op, breaking))
    def collect(sketches: list[Mapping[str, Any]]) -> None:
        found.append(sketches)

    with contextlib.suppress(Unsatisfiable):
        collect()
    return found


def _drawn(
    op: Op,
    tape: Tape,
    sketches: list[Mapping[str, Any]],
    breaking: Rule | None,
    flavours: tuple[Flavour, ...],
    favoured: tuple[DType, ...],
) -> Drawn | None:
    draft = first_draft(op, tape.pick)
    if favoured:
        draft = draft.favouring(favoured)
    flavour, view = tape.pick((ROUND,) if breaking else flavours), tape.pick(("dense",) * 2 + tuple(VIEWS))
    style, search = Style(flavour, view, tape.pick((True, False)), tape.pick(range(256))), Random(tape.pick(range(256)))
    if sketches:
        # A rule that refuses what the strategy takes for valid may well be too strict, so that call goes first.
        usual = with_sketch(draft, sketches[0])
        draft = usual if breaking is None or breaks_first(usual, breaking) else with_sketch(draft, sketches[1])
    elif breaking is not None:
        draft = solve(draft, search) or draft  # so that the call ends up just past the rule's edge
    solved = solve(draft, search, breaking, most_moves=_FEW_MOVES if sketches and breaking else MOST_MOVES)
    return None if solved is None else Drawn(solved, style, breaking)


@cache
def _tape_length(op: Op) -> int:
    blank = Tape(b"")
    first_draft(op, blank.pick)
    return blank.used + _LAST_PICKS


def _arrays(draft: Draft, style: Style) -> Iterator[tuple[Any, str | None]]:
    for place, (port, key, type_) in enumerate(draft.inputs):
        given = draft.arrays.get(key)
        if type_ is None or (given is not None and given.shape == type_.shape):
            yield given, None
        elif port.is_list:
            raise Error(f"{draft.op.name} needs a strategy that gives the list {port.tag}")
        else:
            flavour = style.flavour if style.flavour.only in (None, place) else Flavour(style.flavour.kind)
            yield array_for(draft, port, type_, flavour, style.seed * 10 + place)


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
