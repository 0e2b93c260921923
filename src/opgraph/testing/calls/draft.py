"""A call before it has arrays: a value for each of its op's variables."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from opgraph.dtypes import BY_NAME, DType, as_dtype, name_of
from opgraph.errors import Error, suggestion
from opgraph.registry import attributes, expressions
from opgraph.registry.schema import Op, Port, name_in
from opgraph.registry.scope import Scope
from opgraph.shape_inference.rules import BrokenRule
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.testing.calls.variables import LONGEST_RUN, Pick, count_of, dtype_of, shape_of, variables_of

# What may take the place of one size: nothing, an empty axis, or one that fills vector registers and leaves a tail.
_TWISTS = (*[None] * 13, 0, 0, 0, 0, 8, 17, 33)
# Runs that are drawn apart are seldom all short, though most real calls are so, as a product of two matrices is.
_LONGEST_OF_ALL_RUNS = (*[LONGEST_RUN] * 6, 0, 1)


@dataclass(frozen=True)
class Draft:
    """Expressions can read it, as they read the scope of a finished call."""

    op: Op
    values: Mapping[str, Any]
    arrays: Mapping[str, Any] = field(default_factory=dict)  # those that a strategy gave, by `shape_of`
    chosen: frozenset[str] = frozenset()  # the variables that a strategy set, and that may rest on those arrays

    def __getitem__(self, name: str) -> Any:
        if name in self.values:
            return self.values[name]
        return expressions.evaluate(self.op.lets[name], self) if name in self.op.lets else self.values[dtype_of(name)]

    def given(self, name: str) -> bool:
        return self.values[name] is not None if name in self.op.attr else bool(self.values.get(f"{name}.count", 1))

    def count(self, tag: str) -> int:
        return int(self.values.get(f"{tag}.count", 1))

    def changed(self, changes: Mapping[str, Any]) -> Draft:
        """Return a draft with other values, whose `per` attributes still have one entry for each axis."""
        values = {**self.values, **changes}
        for attr in self.op.attrs:
            if attr.per is not None and isinstance(entries := values[attr.name], tuple):
                spare = entries or [variables_of(self.op)[attr.name].entry(lambda options: options[0])]
                values[attr.name] = tuple(itertools.islice(itertools.cycle(spare), len(values[attr.per])))
            elif attr.default_from and values[attr.name] is None:
                values[attr.name] = values[attr.default_from]
        for token in self.op.inputs[-1].tokens:
            if token.startswith("+"):
                sizes = itertools.cycle(values[token[1:]] or (1,))
                values[token[1:]] = tuple(itertools.islice(sizes, values[count_of(self.op.inputs[-1])]))
        return Draft(self.op, values, self.arrays, self.chosen)

    def favouring(self, dtypes: Sequence[DType]) -> Draft:
        """Return a draft in which each type variable has the first of the dtypes that it can."""
        changes = {}
        for variable, allowed in self.op.dtypes.items():
            favourite = next((dtype for dtype in dtypes if dtype in allowed), None)
            if favourite is not None and dtype_of(variable) not in self.chosen:
                changes[dtype_of(variable)] = name_of(favourite)
        return self.changed(changes)

    @cached_property
    def elements(self) -> list[int]:
        """How many elements each input has."""
        return [math.prod(type_.dims) for _, _, type_ in self.inputs if type_ and type_.shape is not None]

    @property
    def attrs(self) -> dict[str, Any]:
        return {attr.name: self.values[attr.name] for attr in self.op.attrs}

    @cached_property
    def inputs(self) -> list[tuple[Port, str, TensorType | None]]:
        """The port, the key in `arrays` and the type of each input, with None for one that is not given."""
        found: list[tuple[Port, str, TensorType | None]] = []
        for port in self.op.inputs:
            count = self.values.get(count_of(port), 1)
            found += [(port, shape_of(port, place), self._type(port, place)) for place in range(count)]
            if not count and not port.variadic:
                found.append((port, "", None))
        return found

    def _type(self, port: Port, place: int) -> TensorType:
        kind = port.type or ""
        dtype = BY_NAME[self.values[dtype_of(kind)] if kind in self.op.types else self.values.get(kind, kind)]
        if port.is_list:
            return TensorType(dtype, None, is_list=True)
        if port.shape is None:
            return TensorType(dtype, self.values.get(shape_of(port, place), ()))
        shape: list[int] = []
        for token in port.tokens:
            value: Any = int(token) if token.isdecimal() else self.values[name_in(token)]
            shape += value if token.startswith("*") else [value[place] if token.startswith("+") else value]
        if port.follows and self.values[port.follows] == "channels_last":
            shape.append(shape.pop(1))
        return TensorType(dtype, tuple(shape))


def first_draft(op: Op, pick: Pick) -> Draft:
    """Draw every variable with no regard for the rules."""
    variables = variables_of(op)
    values = {name: variable.draw(pick) for name, variable in variables.items()}
    if len(runs := [name for name, token in op.letters.items() if token.startswith("*")]) > 1:
        longest = pick(_LONGEST_OF_ALL_RUNS)
        values |= {name: values[name][:longest] for name in runs}
    sized = [name for name, variable in variables.items() if variable.is_size] or [""]
    for _ in range(2):
        twist, name, place = pick(_TWISTS), pick(sized), pick(range(LONGEST_RUN))
        if twist is not None and (sizes := values.get(name)):
            is_run = isinstance(sizes, tuple)
            values[name] = with_entry(sizes, -1 - place % len(sizes), twist) if is_run else twist
    return Draft(op, values).changed({})


def with_entry(entries: tuple[Any, ...], place: int, entry: Any) -> tuple[Any, ...]:
    changed = list(entries)
    changed[place] = entry
    return tuple(changed)


def with_sketch(draft: Draft, sketch: Mapping[str, Any]) -> Draft:
    """Put into a draft what an op's own strategy chose: attributes, letters, dtypes, and shapes or arrays by tag."""
    op, values, arrays = draft.op, {}, {}
    ports = {port.tag: port for port in op.inputs}
    shapes: dict[str, list[TensorType | None]] = {}
    for name, given in sketch.items():
        if name in op.attr:
            values[name] = _attribute(op, name, given)
        elif port := ports.get(name):
            tensors = list(given) if port.variadic else [] if given is None else [given]
            values[count_of(port)] = len(tensors)
            for place, tensor in enumerate(tensors):
                if hasattr(tensor, "dtype"):
                    arrays[shape_of(port, place)] = tensor
                    if port.type is not None and port.type in op.types:
                        values[dtype_of(port.type)] = name_of(tensor.dtype)
                shape = values[shape_of(port, place)] = tensor.shape if hasattr(tensor, "dtype") else tuple(tensor)
                shapes.setdefault(name, []).append(TensorType(None, shape))
        elif name in op.types and (name not in op.letters or not isinstance(given, int | tuple | list)):
            values[dtype_of(name)] = name_of(as_dtype(given))
        elif name in draft.values:
            values[name] = tuple(given) if isinstance(given, list) else given
        else:
            known = [*ports, *op.types, *draft.values]
            raise Error(f"the strategy of {op.name} gives {name!r}, which it does not have.{suggestion(name, known)}")
    settled = {name: value for name, value in draft.attrs.items() if op.attr[name].per is None}
    settled |= {name: value for name, value in values.items() if name in op.attr}
    values |= _letters(op, [type_ for tag in ports for type_ in shapes.get(tag, [None])], settled)
    for attr in op.attrs:
        if attr.per is not None and attr.name in values:
            rank = len(values.get(attr.per, draft.values[attr.per]))
            if not isinstance(values[attr.name], tuple):
                values[attr.name] = attributes.for_each_axis(attr, values[attr.name], rank)
            elif len(values[attr.name]) != rank:
                values[attr.per] = (*draft.values[attr.per], *[2] * LONGEST_RUN * 2)[: len(values[attr.name])]
    chosen = (name for name in values if arrays or name in op.attr or name.endswith(dtype_of("")))
    return Draft(op, draft.values, arrays, frozenset(chosen)).changed(values)


def _attribute(op: Op, name: str, given: Any) -> Any:
    try:
        value = attributes.read(op.attr[name], given)
    except BrokenRule as broken:
        raise Error(f"the strategy of {op.name} breaks the rule that {broken.statement}: {broken.detail}") from None
    return name_of(value) if op.attr[name].type == "dtype" and value is not None else value


def _letters(op: Op, types: list[TensorType | None], attrs: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values that whole shapes give to the letters of their patterns."""
    known = [type_ if type_ and type_.shape is not None else None for type_ in types]
    try:
        scope = Scope(op, known, attrs)
    except BrokenRule as broken:
        raise Error(f"the strategy of {op.name} breaks the rule that {broken.statement}: {broken.detail}") from None
    return {name: sizes for name, sizes in scope.letters.items() if known[-1] or op.letters[name][0] != "+"}
