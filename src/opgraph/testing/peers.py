"""Holds another library's shape function to an op's declaration."""

import numbers
import re
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any, TypeAlias

import numpy as np

from opgraph.dtypes import FLOAT32
from opgraph.errors import Error, RuleError
from opgraph.queries import Schema, as_op
from opgraph.registry.schema import Op
from opgraph.testing.calls.call import Call
from opgraph.testing.calls.generation import Drawn, Style, sample
from opgraph.testing.calls.moves import variables_read
from opgraph.testing.calls.probes import Probes
from opgraph.testing.calls.solver import solve
from opgraph.testing.calls.variables import dtype_of

Peer: TypeAlias = Callable[[Call], Any]

_SHRUNK_OF_A_KIND = 6  # calls that disagree in one way may still do so for several reasons


@dataclass(frozen=True)
class Disagreement:
    call: Call  # the smallest that was found
    message: str
    rule: str | None = None  # the rule that the call breaks; None for a valid call

    def __str__(self) -> str:
        return f"{self.call!r}: {self.message}"


def check_against(op: Op | Schema | str, peer: Peer, *, examples: int = 200, seed: int = 0) -> list[Disagreement]:
    """Return the ways in which `peer` and an op's declaration disagree, on valid calls and on those that break a rule.

    `peer(call)` returns a shape for each output, raises to refuse the call, or returns NotImplemented to skip it.
    A shape or a size that it leaves open is None.
    """
    op = as_op(op)
    if op.structural:
        raise Error(f"{op.name} is part of a graph's structure, and has no calls of its own to check")
    if not callable(peer):
        raise Error(f"the peer must be a function of a call, not {peer!r}")
    seen: Counter[Hashable] = Counter()
    smallest: dict[Hashable, Disagreement] = {}
    for call in _calls(op, examples, Random(f"{op.name} {seed}")):
        if (judged := _judged(call, peer)) is None:
            continue
        kind, found = judged
        seen[kind] += 1
        if seen[kind] <= _SHRUNK_OF_A_KIND:
            found = _shrunk(found, kind, peer)
            key = kind, _unusual_attrs(found.call) if found.rule is None else None
            if key not in smallest or found.call.size < smallest[key].call.size:
                smallest[key] = found
    return sorted(smallest.values(), key=lambda each: (each.rule or "", each.call.is_empty, each.call.size))


def _judged(call: Call, peer: Peer) -> tuple[Hashable, Disagreement] | None:
    """Return a disagreement on the call, and what others of its kind have in common with it."""
    ours: Sequence[Any] = ()
    broken = None
    try:
        ours = call.output_shapes
    except RuleError as error:
        broken = error
    try:
        with warnings.catch_warnings(action="ignore"):
            answer = peer(call)
    except Exception as error:
        reason = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
        refusal = Disagreement(call, f"the declaration gives {_listed(ours)}, but the peer raises {reason}")
        return None if broken else ((re.sub(r"[^A-Za-z]", "", reason), call.is_empty), refusal)
    if answer is NotImplemented:
        return None
    theirs = _shapes(answer)
    if broken:
        message = f"it breaks {broken.rule}, but the peer accepts it and gives {_listed(theirs)}"
        return broken.rule, Disagreement(call, message, broken.rule)
    if len(ours) == len(theirs) and all(map(_agree, ours, theirs)):
        return None
    ranks_agree = [len(shape or ()) for shape in ours] == [len(shape or ()) for shape in theirs]
    message = f"the declaration gives {_listed(ours)}, but the peer gives {_listed(theirs)}"
    return (ranks_agree, call.is_empty), Disagreement(call, message)


def _shrunk(found: Disagreement, kind: Hashable, peer: Peer) -> Disagreement:
    while True:
        verdicts = (_judged(call, peer) for call in found.call.neighbours() if call.size < found.call.size)
        smaller = next((verdict[1] for verdict in verdicts if verdict and verdict[0] == kind), None)
        if smaller is None:
            return found
        found = smaller


def _shapes(answer: Any) -> list[tuple[Any, ...] | None]:
    if not isinstance(answer, Sequence) or isinstance(answer, str):
        raise Error(f"a peer must return a list with a shape for each output, or NotImplemented, and not {answer!r}")
    is_one_shape = answer == () or any(isinstance(entry, numbers.Integral) for entry in answer)
    return [None if shape is None else tuple(shape) for shape in ([answer] if is_one_shape else answer)]


def _agree(ours: Sequence[Any] | None, theirs: Sequence[Any] | None) -> bool:
    if ours is None or theirs is None:
        return True
    numbers_only = (
        pair for pair in zip(ours, theirs, strict=False) if all(isinstance(x, numbers.Integral) for x in pair)
    )
    return len(ours) == len(theirs) and all(a == b for a, b in numbers_only)


def _listed(shapes: Sequence[Any]) -> str:
    return ", ".join("?" if shape is None else str(list(shape)) for shape in shapes)


def _unusual_attrs(call: Call) -> frozenset[str]:
    """Return the attributes that shrinking could not bring back to their defaults."""
    given = ((attr, call.attrs[attr.name]) for attr in call.op.attrs if not attr.required and not attr.default_from)
    return frozenset(attr.name for attr, value in given if np.any(np.asarray(value, object) != attr.default))


def _calls(op: Op, examples: int, random: Random) -> Iterator[Call]:
    def plain(drawn: Drawn) -> Drawn:
        draft = solve(drawn.draft.favouring([FLOAT32]), random, drawn.breaking, most_moves=1)
        return Drawn(draft or drawn.draft, Style(is_brief=False), drawn.breaking)

    valid = list(map(plain, sample(op, examples, random)))
    yield from (calls := [_spelled_out(drawn.call()) for drawn in valid])
    for series in Probes(op, [drawn.draft for drawn in valid], random, min(examples / 100, 1)).large(
        long=False, every_dtype=False
    ):
        yield from map(_spelled_out, series)
    for rule in op.rules:
        if not any(name.endswith(dtype_of("")) for name in variables_read(op, rule.holds or "0")):
            yield from (_spelled_out(plain(drawn).call()) for drawn in sample(op, examples // 4 + 1, random, rule))
    for mistake in _mistakes(op):
        spoiled = (_with_mistake(mistake, call) for call in random.sample(calls, len(calls) // 3))
        yield from filter(None, spoiled)


def _spelled_out(call: Call) -> Call:
    """Give a call every attribute, written out for each axis, so that a peer need know no default."""
    attrs = {name: value.name if isinstance(value, np.dtype) else value for name, value in call.full_attrs.items()}
    return replace(call, attrs=attrs, view="dense", neighbours=lambda: map(_spelled_out, call.neighbours()))


def _mistakes(op: Op) -> Iterator[Callable[[Call], Call | None]]:
    """Yield ways to break the rules that patterns and bounds imply."""
    for place in range(len(op.inputs) + bool(op.inputs[-1].variadic)):
        for axis in 0, 1, -1, None:
            yield partial(_resized, place, axis)
    for attr in op.attrs:
        least = 0 if attr.type == "padding" else attr.min
        for limit, by in (least, -1), (attr.max, 1):
            if limit is not None:
                yield partial(_with_number, attr.name, limit + by)


def _with_mistake(mistake: Callable[[Call], Call | None], valid: Call) -> Call | None:
    def neighbours() -> Iterator[Call]:
        return (call for each in valid.neighbours() if (call := _with_mistake(mistake, each)) is not None)

    if valid.is_empty or (call := mistake(valid)) is None:
        return None
    try:
        _ = call.output_shapes
    except RuleError:
        return replace(call, neighbours=neighbours, recipes=())
    return None  # it is one more valid call, but its values may no longer suit it


def _resized(place: int, axis: int | None, call: Call) -> Call | None:
    """Give an input two more entries along an axis, or with None one more axis."""
    array = call.values[place] if place < len(call.values) else None
    if not isinstance(array, np.ndarray) or (axis is not None and not -array.ndim <= axis < array.ndim):
        return None
    changed = array[..., None] if axis is None else np.concatenate([array, array.take([0, 0], axis)], axis)
    return replace(call, values=(*call.values[:place], changed, *call.values[place + 1 :]))


def _with_number(name: str, number: float, call: Call) -> Call | None:
    def placed(value: Any) -> Any:
        return (placed(value[0]), *value[1:]) if isinstance(value, tuple) else number

    value = call.attrs[name]
    return None if value in (None, "same", ()) else replace(call, attrs={**call.attrs, name: placed(value)})
