"""Small changes to a draft, among which the solver searches."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

from opgraph.registry import expressions
from opgraph.registry.schema import Op
from opgraph.testing.calls.draft import Draft, with_entry
from opgraph.testing.calls.variables import Variable, dtype_of, variables_of

EVALUATION_ERRORS = (ArithmeticError, LookupError, TypeError, ValueError)


@cache
def variables_read(op: Op, source: str) -> tuple[str, ...]:
    """Return the variables on which an expression depends."""
    asked = expressions.names_in(source, inside_given=True)
    names = [*expressions.names_in(source), *(name if name in op.attr else f"{name}.count" for name in asked)]
    found = (each for name in names for each in (variables_read(op, op.lets[name]) if name in op.lets else [name]))
    variables = variables_of(op)
    read = (name if name in variables else dtype_of(name) for name in found)
    return tuple(name for name in dict.fromkeys(read) if name in variables)


@cache
def conjuncts(source: str) -> list[str]:
    tree = expressions.parse(source)
    if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And):
        return [ast.unparse(part) for part in tree.values]
    return [source]


def solutions(draft: Draft, source: str) -> Iterator[dict[str, Any]]:
    """Yield the assignments that make one of an expression's equations true, such as C for `C == G * groups`."""
    for unknown, place, known in _equations(source):
        variable = variables_of(draft.op).get(unknown)
        if variable is None or variable.steps is None:
            continue
        try:
            value = expressions.evaluate(known, draft)
            if place is not None:
                entries = list(draft[unknown])
                entries[expressions.evaluate_node(place, draft)] = value
                value = tuple(entries)
        except EVALUATION_ERRORS:
            continue
        if value != draft[unknown] and can_hold(variable, value):
            yield {unknown: value}


@cache
def _equations(source: str) -> list[tuple[str, ast.expr | None, str]]:
    """Return each variable, or part of one, that stands alone beside `==`, with the other side."""
    found: list[tuple[str, ast.expr | None, str]] = []
    for node in ast.walk(expressions.parse(source)):
        if isinstance(node, ast.Compare) and [type(symbol) for symbol in node.ops] == [ast.Eq]:
            for side, other in (node.left, node.comparators[0]), (node.comparators[0], node.left):
                for branch in (side.body, side.orelse) if isinstance(side, ast.IfExp) else (side,):
                    match branch:
                        case ast.Name(name):
                            found.append((name, None, ast.unparse(other)))
                        case ast.Subscript(ast.Name(name), place):
                            found.append((name, place, ast.unparse(other)))
    return found


def can_hold(variable: Variable, value: Any) -> bool:
    if variable.steps is None or variable.is_paired or isinstance(value, tuple) != bool(variable.lengths):
        return False
    low, high = variable.steps
    return all(type(entry) is int and low <= entry <= high for entry in (value if variable.lengths else [value]))


def random_move(draft: Draft, names: Sequence[str], random: Random) -> dict[str, Any]:
    """Return a new value for one of the named variables."""
    name = random.choice(names)
    variable, value = variables_of(draft.op)[name], draft[name]
    if len(variable.options) == 1 and variable.steps is None:
        return {}  # free text, which only a strategy can choose
    if variable.steps is None or value is None or isinstance(value, str) or random.random() < 0.15:
        return {name: variable.draw(random.choice)}
    if not variable.lengths:
        return {name: _nudged(variable, value, random.choice((-1, 1, 1, 2)), random)}
    runs = [draft[other] for other in names if other != name and _is_run(draft[other])] or [value]
    moved = _moved_run(variable, value, random.choice(runs), random)
    return {name: moved if variable.is_paired or can_hold(variable, moved) else value}


def _is_run(value: Any) -> bool:
    return isinstance(value, tuple) and all(isinstance(entry, int) for entry in value)


def _nudged(variable: Variable, entry: Any, by: int, random: Random) -> Any:
    if isinstance(entry, tuple):
        end = random.randrange(2)
        return with_entry(entry, end, _nudged(variable, entry[end], by, random))
    assert variable.steps is not None
    return entry + by if variable.steps[0] <= entry + by <= variable.steps[1] else entry


def _moved_run(variable: Variable, run: tuple[Any, ...], other: tuple[int, ...], random: Random) -> tuple[Any, ...]:
    fresh = [variable.entry(random.choice) for _ in range(len(other) + 1)]
    place = random.randrange(len(run)) if run else 0
    match random.choice(("nudge", "nudge", "shift", "entry", "level", "length", "match", "align", "axes", "resize")):
        case "nudge" if run:
            return with_entry(run, place, _nudged(variable, run[place], random.choice((-1, 1)), random))
        case "shift":
            by = random.choice((-1, 1, 2, 3))
            return tuple(_nudged(variable, entry, by, random) for entry in run)
        case "entry" if run:
            return with_entry(run, place, fresh[0])
        case "level":
            return (random.choice((fresh[0], variable.entry(lambda options: options[0]))),) * len(run)
        case "length":
            return (*run, *fresh)[: len(other)]
        case "match" if not variable.is_paired:
            return other
        case "align" if not variable.is_paired:  # as broadcasting would have it
            theirs = (*run, *other)[len(other) :]
            return tuple(own if 1 in (own, size) else size for own, size in zip(run, theirs, strict=True))
        case "axes" if not variable.is_paired and not variable.is_size:
            axes = random.sample(range(len(other)), random.choice((len(other), min(len(run), len(other)))))
            return tuple(axis - len(other) if random.random() < 0.3 else axis for axis in axes)
    return (*run, fresh[0]) if random.random() < 0.5 else (*run[:place], *run[place + 1 :])


def shrinking_moves(draft: Draft) -> Iterator[dict[str, Any]]:
    """Yield each way to drop an axis, to lower one size or to simplify anything else, the boldest first."""
    sizes = {name: draft[name] for name, variable in variables_of(draft.op).items() if variable.is_size}
    runs = {name: value for name, value in sizes.items() if isinstance(value, tuple)}
    for name, run in runs.items():
        for place in range(len(run)):
            alike = {other: value for other, value in runs.items() if len(value) == len(run)}
            for group in [alike, {name: run}] if len(alike) > 1 else [{name: run}]:
                yield {other: (*value[:place], *value[place + 1 :]) for other, value in group.items()}
    for name, value in sizes.items():
        for place, size in enumerate(value if name in runs else [value]):
            for lower in _lower(size) if size else [1]:
                yield {name: with_entry(value, place, lower) if name in runs else lower}
    for name, variable in variables_of(draft.op).items():
        if not variable.is_size and variable.options != (None,):  # not free text
            yield from ({name: value} for value in _simpler(variable, draft[name]) if value != draft[name])


def _lower(size: int) -> list[int]:
    halvings = (size - (size >> bits) for bits in range(1, size.bit_length()))
    return [lower for lower in dict.fromkeys((1, 0, *range(2, 9), *halvings)) if lower < size and size > 1]


def _simpler(variable: Variable, value: Any) -> Iterator[Any]:
    yield from variable.words[:1] if None in variable.words else ()
    if not variable.lengths:
        yield variable.options[0]
        if variable.steps is not None and isinstance(value, int):
            nearer_zero = (lower if value > 0 else -lower for lower in _lower(abs(value)))
            yield from (each for each in nearer_zero if can_hold(variable, each))
    elif isinstance(value, tuple):
        simplest = variable.entry(lambda options: options[0])
        yield (simplest,) * len(value)
        for place, entry in enumerate(value):
            others = _simpler(replace(variable, lengths=(), words=()), entry) if not variable.is_paired else [simplest]
            yield from (with_entry(value, place, other) for other in others)
