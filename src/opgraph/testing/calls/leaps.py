"""Moves that take a size far, to where a rule changes its truth: to a multiple, or to just past a large bound."""

import ast
import contextlib
import itertools
from collections.abc import Callable, Iterator
from functools import cache
from random import Random
from typing import Any

from opgraph.registry import expressions
from opgraph.registry.attributes import leaves
from opgraph.registry.schema import Op
from opgraph.testing.calls.draft import Draft, with_entry
from opgraph.testing.calls.moves import EVALUATION_ERRORS, can_hold, conjuncts, variables_read
from opgraph.testing.calls.variables import variables_of

_NEAR = 8  # nudges find numbers up to this one
_MOST_NUMBERS = 6
_MOST_TRIES = 60


def leap(
    draft: Draft, source: str, wanted: bool, random: Random, keeps: Callable[[Draft], bool] | None
) -> dict[str, Any] | None:
    """Return a move that gives an expression the wanted truth, if possible with no harm to the other conditions."""
    variables = variables_of(draft.op)
    names = [
        name
        for name in variables_read(draft.op, source)
        if variables[name].steps and not variables[name].is_paired and draft[name] not in (None, ())
    ]
    own = _numbers(draft, source)
    # A rule that asks for a multiple may be too strict, and the kernel serve a fraction of it.
    by_fractions = not wanted and "%" in source and random.random() < 0.6
    if not names or (max(own, default=0) <= _NEAR and not by_fractions):
        return None
    conditions = (each for rule in draft.op.rules if rule.holds not in (None, source) for each in conjuncts(rule.holds))
    met = [condition for condition in conditions if condition != source and _is(draft, condition, True)]
    others = [number for holds in met for number in _numbers(draft, holds) if number > 1 and number not in own]
    numbers = [*random.sample(own, min(len(own), _MOST_NUMBERS)), *random.sample(others, min(len(others), 3))]
    group = names if random.random() < 0.2 else [random.choice(names)]
    place = random.choice((None, random.randrange(-4, 0), random.randrange(-4, 0)))
    entry = _entry(draft[group[0]], place)
    targets = {target(entry): target for target in (_fractions(own, random) if by_fractions else _targets(numbers))}
    harmful = None
    for value in sorted(targets, key=lambda value: abs(value - entry))[:_MOST_TRIES]:
        move = {name: _applied(targets[value], draft[name], place) for name in group}
        if value > 0 and all(can_hold(variables[name], moved) for name, moved in move.items()):
            after = draft.changed(move)
            if _is(after, source, wanted) and (keeps is None or keeps(after)):
                if all(_is(after, holds, True) for holds in met):
                    return move
                harmful = harmful or move
    return harmful


def _targets(numbers: list[int]) -> Iterator[Callable[[int], int]]:
    """Yield functions of a size. Where two give the same, the later one counts, as it suits other sizes too."""
    for a, b in itertools.product(numbers, [1, *numbers]):
        for value in a - 1, a + 1, a + b, a * b, a // b, -(-a // b) * b:
            yield lambda _, value=value: value  # type: ignore[misc]
    for step, rest in itertools.product(numbers, [*numbers, 0]):
        yield lambda size, step=step, rest=rest: size + (rest - size) % step  # type: ignore[misc]


def _fractions(numbers: list[int], random: Random) -> Iterator[Callable[[int], int]]:
    steps = [number // parts for number in numbers for parts in (2, 2, 2, 3, 4) if number % parts == 0]
    for step in random.sample(steps, min(len(steps), 2)):
        yield lambda size, step=step: size + step  # type: ignore[misc]


def _entry(value: Any, place: int | None) -> int:
    return int(value[(place or 0) % len(value)] if isinstance(value, tuple) else value)


def _applied(target: Callable[[int], int], value: Any, place: int | None) -> Any:
    """Change a size, one entry of a run, or with no place all of them."""
    if not isinstance(value, tuple):
        return target(value)
    if place is None:
        return tuple(map(target, value))
    return with_entry(value, place % len(value), target(_entry(value, place)))


def _is(draft: Draft, source: str | None, truth: bool) -> bool:
    try:
        return bool(expressions.evaluate(str(source), draft)) == truth
    except EVALUATION_ERRORS:
        return False


def _numbers(draft: Draft, source: str | None) -> list[int]:
    """Return the positive whole numbers that the parts of an expression have."""
    found: list[Any] = []
    for part in _parts(draft.op, str(source)):
        with contextlib.suppress(*EVALUATION_ERRORS):
            found += leaves(expressions.evaluate_node(part, draft))
    return list(dict.fromkeys(number for number in found if type(number) is int and number > 0))


@cache
def _parts(op: Op, source: str) -> list[ast.expr]:
    nodes = list(ast.walk(expressions.parse(source)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    kinds = ast.Constant, ast.Name, ast.BinOp, ast.Call
    parts: list[ast.expr] = [node for node in nodes if isinstance(node, kinds) and node not in called]
    return parts + [
        part for name in expressions.names_in(source) if name in op.lets for part in _parts(op, op.lets[name])
    ]
