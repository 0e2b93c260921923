"""The free choices in a call to an op: its sizes, ranks, attributes and how many of each input it has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeAlias

from opgraph.dtypes import GROUPS, name_of
from opgraph.registry import expressions
from opgraph.registry.attributes import LAYOUTS
from opgraph.registry.domains import NAMED
from opgraph.registry.schema import Attr, Op, Port, name_in

# Chooses among options, which stand in order from the simplest. An option that is repeated is likelier.
Pick: TypeAlias = Callable[[Sequence[Any]], Any]

LONGEST_RUN = 4
_MOST_VARIADIC = 4
_SIZES = (1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7)
_WHOLE_NUMBERS = (0, 0, 1, 1, 1, -1, -1, 2, 2, -2, 3, -3, 4)
_PADDINGS = (0, 0, 0, 1, 1, 2, 3)
_REAL_NUMBERS = (1.0, 0.0, 0.5, 2.0, -1.0, 0.25, 0.75, -0.5, 1.5, 3.0, 0.001)


@dataclass(frozen=True)
class Variable:
    """One choice. It is one of `options`, or with `lengths` a tuple of them, unless it is one of `words`."""

    options: tuple[Any, ...]
    lengths: tuple[int, ...] = ()
    words: tuple[Any, ...] = ()  # None for an attribute that is not given, and "same"
    is_paired: bool = False
    is_size: bool = False
    steps: tuple[float, float] | None = None  # for a whole number, the bounds within which it may be nudged

    def entry(self, pick: Pick) -> Any:
        return (pick(self.options), pick(self.options)) if self.is_paired else pick(self.options)

    def draw(self, pick: Pick) -> Any:
        """Return a value, always after the same number of picks, so that shrinking one choice leaves the others."""
        if self.lengths:
            length = pick(self.lengths)
            value = tuple(self.entry(pick) for _ in range(LONGEST_RUN))[:length]
        else:
            value = self.entry(pick)
        return pick((value, value, value, *self.words)) if self.words else value


def count_of(port: Port) -> str:
    """Return the name of the variable that says how many tensors the port gets."""
    return f"{port.tag}.count"


def shape_of(port: Port, place: int) -> str:
    """Return the name of the variable that is the whole shape of a tensor whose port has no pattern."""
    return f"{port.tag}.{place}"


def dtype_of(type_variable: str) -> str:
    """Return the name of the variable that holds the name of a type variable's dtype."""
    return f"{type_variable}.dtype"


@cache
def variables_of(op: Op) -> Mapping[str, Variable]:
    variables: dict[str, Variable] = {}
    for port in op.inputs:
        if port.optional or port.variadic:
            several = range(1, _MOST_VARIADIC + 1) if port.variadic else [1]
            variables[count_of(port)] = Variable((0, *several) if port.optional else tuple(several))
        if port.shape is None:
            places = range(_MOST_VARIADIC if port.variadic else 1)
            variables |= {shape_of(port, place): _sizes(beside=0) for place in places}
        for token in port.tokens:
            if token.startswith("+"):  # a draft cuts it to the number of tensors
                variables[token[1:]] = replace(_sizes(beside=None), lengths=(_MOST_VARIADIC,))
            elif not token.isdecimal():
                beside = len(port.tokens) - 1 if token.startswith("*") else None
                variables.setdefault(name_in(token), _sizes(beside))
    for attr in op.attrs:
        is_size = attr.name in variables
        bounded = replace(attr, min=max(attr.min or 0, 0)) if is_size else attr
        variables[attr.name] = _attribute(bounded, _domain_of(op, attr))
    for variable, allowed in op.dtypes.items():
        # The first dtype, float32 as a rule, has the most kernels of its own, so it gets half of the calls.
        variables[dtype_of(variable)] = Variable(tuple(map(name_of, (allowed[0],) * (len(allowed) - 1) + allowed)))
    return variables


def _sizes(beside: int | None) -> Variable:
    """Return a single size, or a run that has so many other tokens beside it."""
    lengths = () if beside is None else (0, 1, 1, 1, 2, 2, 2, 2, 3) if beside else (0, 1, 1, 2, 2, 2, 3, 3, 4)
    return Variable(_SIZES, lengths, is_size=True, steps=(0, float("inf")))


def _domain_of(op: Op, attr: Attr) -> str | None:
    """Return an attribute's domain, unless a rule reads it: some calls must then lie outside."""
    is_ruled = any(rule.holds and attr.name in expressions.names_in(rule.holds) for rule in op.rules)
    return None if is_ruled else op.domains.get(attr.name)


def _attribute(attr: Attr, domain: str | None) -> Variable:
    absent = (None,) if not attr.required and attr.default is None else ()
    words = (*absent, "same") if attr.type == "padding" else absent
    low = float("-inf") if attr.min is None else attr.min
    high = float("inf") if attr.max is None else attr.max
    lengths = (LONGEST_RUN,) if attr.per else (0, 1, 1, 1, 2, 2, 3, 4)  # a draft cuts it to the length of its run
    default = () if attr.default is None else (attr.default,)
    if attr.type in ("float", "floats"):
        if domain in NAMED:
            low, high = max(low, float(NAMED[domain].low)), min(high, float(NAMED[domain].high))
        ends = (limit for limit in (attr.min, attr.max) if limit is not None)
        reals = [float(x) for x in (*_REAL_NUMBERS, *ends) if low <= x <= high and (x or domain != "nonzero")]
        if attr.type == "floats":
            return Variable(tuple(reals), lengths, (*words, *default))
        return Variable((*default, *reals), words=words)
    if attr.type in ("int", "ints") and attr.choices:
        return Variable(attr.choices, lengths if attr.type == "ints" else (), words)
    if attr.type in ("int", "ints", "pairs", "padding"):
        is_paired, low = attr.type in ("pairs", "padding"), max(low, 0) if attr.type == "padding" else low
        near_ends = [int(low), int(low) + 1, int(low) + 2] if low > 1 else []
        near_ends += [] if attr.max is None else [int(high)]
        usual = [value for value in default if isinstance(value, int)]
        whole = [x for x in (*usual, *(_PADDINGS if is_paired else _WHOLE_NUMBERS), *near_ends) if low <= x <= high]
        return Variable(tuple(whole), lengths * (attr.type != "int"), words, is_paired, steps=(low, high))
    options = {"bool": (False, True), "layout": LAYOUTS, "dtype": tuple(dtype.name for dtype in GROUPS["any"])}
    return Variable(attr.choices or options.get(attr.type) or (attr.default,), words=words)
