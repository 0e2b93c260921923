"""Symbolic sizes: polynomials with integer coefficients over symbols, quotients, minima and maxima.

Arithmetic keeps a canonical form and returns a plain int where it can. `==` compares forms;
`equal` and the ordering operators compare values, and may be undecided. While a referee listens,
`==` compares values too, and is false where that is undecided.
"""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, TypeAlias, cast

from opgraph.shape_inference.truth import Comparison, NotKnownYet, Truth, left_open, referee

Bounds: TypeAlias = tuple[float, float]

_fresh_numbers = itertools.count(1)


@dataclass(frozen=True)
class Symbol:
    """An unknown size, or with `signed` an unknown integer."""

    name: str
    signed: bool = False

    @property
    def text(self) -> str:
        return self.name

    @property
    def bounds(self) -> Bounds:
        return (-math.inf if self.signed else 0, math.inf)


@dataclass(frozen=True)
class Applied:
    """One of `//`, `min`, `max` and `broadcast` on sizes, where it did not simplify."""

    function: str
    arguments: tuple[Size, ...]

    @cached_property
    def text(self) -> str:
        if self.function != "//":
            return f"{self.function}({', '.join(map(str, self.arguments))})"
        return " // ".join(str(size) if _is_plain(size) else f"({size})" for size in self.arguments)

    @cached_property
    def bounds(self) -> Bounds:
        lows, highs = zip(*map(bounds, self.arguments), strict=True)
        if self.function == "//":
            if not isinstance(divisor := self.arguments[1], int):
                return (0, highs[0]) if min(lows) >= 0 else (-math.inf, math.inf)
            low, high = (end if math.isinf(end) else end // divisor for end in (lows[0], highs[0]))
            return low, high
        return {"min": (min(lows), min(highs)), "max": (max(lows), max(highs))}.get(self.function, (0, max(highs)))


Atom: TypeAlias = Symbol | Applied
Monomial: TypeAlias = tuple[Atom, ...]
Terms: TypeAlias = dict[Monomial, int]


@dataclass(frozen=True, repr=False, eq=False)
class Expression:
    """A size that is not a plain number."""

    terms: tuple[tuple[Monomial, int], ...]

    __array_priority__ = 1000

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Expression) and self.terms == other.terms:
            return True
        return referee.get() is not None and _is_size(other) and equal(self, cast("Size", other)) is True

    def __hash__(self) -> int:
        return self._hash

    def __add__(self, other: Size) -> Size:
        if type(other) is int and not other:
            return self
        return _sum([*self.terms, *_terms(other)]) if _is_size(other) else NotImplemented

    def __mul__(self, other: Size) -> Size:
        if not _is_size(other):
            return NotImplemented
        return _sum((tuple(sorted(a + b, key=_text)), c * d) for a, c in self.terms for b, d in _terms(other))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other if _is_size(other) else NotImplemented

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    def __floordiv__(self, other: Size) -> Size:
        return _quotient(self, other) if _is_size(other) else NotImplemented

    def __rfloordiv__(self, other: Size) -> Size:
        return _quotient(other, self)

    def __mod__(self, other: Size) -> Size:
        return self - self // other * other if _is_size(other) else NotImplemented

    def __rmod__(self, other: Size) -> Size:
        return other - other // self * self

    def __ge__(self, other: Size) -> Truth:
        low, high = bounds(self - other)
        return True if low >= 0 else False if high < 0 else left_open(Comparison(self, other, False))

    def __gt__(self, other: Size) -> Truth:
        return self >= other + 1

    def __le__(self, other: Size) -> Truth:
        return -self >= -other

    def __lt__(self, other: Size) -> Truth:
        return self <= other - 1

    def __index__(self) -> int:
        raise NotKnownYet

    def __bool__(self) -> bool:
        raise NotKnownYet

    def __repr__(self) -> str:
        return self.text

    def __getstate__(self) -> dict[str, Any]:
        return {"terms": self.terms}  # A hash of names holds in one process only.

    @cached_property
    def _hash(self) -> int:
        return hash(self.terms)

    @cached_property
    def text(self) -> str:
        """The size as Python would write it."""
        (first, factor), *rest = self.terms
        if factor == len(first) == len(rest) == 1 and not rest[0][0] and (parts := _as_quotient(first)):
            return Applied("//", (parts[0] + rest[0][1] * parts[1], parts[1])).text
        text = ""
        for monomial, factor in sorted(self.terms, key=lambda term: term[1] < 0):
            alone = len(monomial) == 1 and (factor == 1 or (factor == -1 and bool(text)))
            words = [f"({atom.text})" if _is_quotient(atom) and not alone else atom.text for atom in monomial]
            if abs(factor) != 1 or not words:
                words.insert(0, str(abs(factor)))
            text += (" - " if factor < 0 else " + ") if text else ("-" if factor < 0 else "")
            text += " * ".join(words)
        return text

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        atoms = (atom for monomial, _ in self.terms for atom in monomial)
        return frozenset().union(*({a} if isinstance(a, Symbol) else symbols_of(a.arguments) for a in atoms))

    @cached_property
    def bounds(self) -> Bounds:
        low: float = 0
        high: float = 0
        for monomial, factor in self.terms:
            ends = reduce(_product_bounds, (atom.bounds for atom in monomial), bounds(factor))
            low, high = low + ends[0], high + ends[1]
        closer = _bounds_without_quotient(self)
        return max(low, closer[0]), min(high, closer[1])


Size: TypeAlias = int | Expression
Shape: TypeAlias = tuple[Size, ...]


def symbol(name: str, *, signed: bool = False) -> Expression:
    return _of_atom(Symbol(name, signed))


def fresh(*, signed: bool = False) -> Expression:
    """Return a symbol that no other size is known to equal."""
    return symbol(f"?{next(_fresh_numbers)}", signed=signed)


def as_symbol(size: Size) -> Symbol | None:
    """Return the symbol that a size consists of, if it is no more than that."""
    atom = _only_atom(size)
    return atom if isinstance(atom, Symbol) else None


def symbols_of(sizes: Iterable[Size]) -> frozenset[Symbol]:
    return frozenset().union(*(size.symbols for size in sizes if isinstance(size, Expression)))


def symbols_in(given: Any) -> frozenset[Symbol]:
    """Return the symbols of a size, or of tuples of them to any depth. Anything else has none."""
    if isinstance(given, tuple):
        return frozenset().union(*(symbols_in(each) for each in given if type(each) is not int))
    return given.symbols if isinstance(given, Expression) else frozenset()


def mapped(given: Any, change: Callable[[Expression], Any]) -> Any:
    """Change each expression in tuples of any depth."""
    if type(given) is tuple:
        return tuple([mapped(each, change) for each in given])
    return change(given) if isinstance(given, Expression) else given


def bounds(size: Size) -> Bounds:
    """Return numbers between which the size must lie."""
    return size.bounds if isinstance(size, Expression) else (size, size)


def equal(a: Size, b: Size) -> Truth:
    if a is b:
        return True
    if not isinstance(gap := a - b, Expression):
        return bool(gap == 0)
    low, high = bounds(gap)
    factors = dict(_terms(gap))
    offset = factors.pop((), 0)
    is_between_steps = factors and offset % math.gcd(*factors.values())  # as 2 * H is never 7
    return False if low > 0 or high < 0 or is_between_steps else left_open(Comparison(a, b, True))


def may_be_equal(a: Shape, b: Shape) -> bool:
    return len(a) == len(b) and all(equal(x, y) is not False for x, y in zip(a, b, strict=True))


def product(sizes: Iterable[Size]) -> Size:
    return reduce(lambda a, b: a * b, [1, *sizes])


def total(sizes: Iterable[Size]) -> Size:
    return reduce(lambda a, b: a + b, [0, *sizes])


def minimum(*sizes: Size) -> Size:
    return _extreme("min", sizes, lambda a, b: a <= b)


def maximum(*sizes: Size) -> Size:
    return _extreme("max", sizes, lambda a, b: a >= b)


def broadcast(*sizes: Size) -> Size:
    """Return the size to which all stretch, supposing that they do."""
    larger = [size for size in _flattened("broadcast", sizes) if size != 1]
    if known := [size for size in larger if isinstance(size, int)]:
        return known[0]
    larger = [size for at, size in enumerate(larger) if size not in larger[:at]]  # A referee may find more equal.
    # As when a table of 512 positions is cut to a length L: if min(L, 512) is not L, the two do not stretch.
    return _applied("broadcast", [size for size in larger if not _is_capped(size, larger)] or [1])


def _is_capped(size: Size, others: list[Size]) -> bool:
    match _only_atom(size):
        case Applied("min", (other, int(cap))):
            return cap > 1 and other in others
    return False


SIZE_FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "//": lambda a, b: a // b,
    "min": minimum,
    "max": maximum,
    "broadcast": broadcast,
}


def evaluate(
    size: Size, value_of: Callable[[Symbol], Any], functions: Mapping[str, Callable[..., Any]] = SIZE_FUNCTIONS
) -> Any:
    """Compute a size from values for its symbols, which may be anything that adds and multiplies."""

    def of_atom(atom: Atom) -> Any:
        if isinstance(atom, Symbol):
            return value_of(atom)
        return functions[atom.function](*(evaluate(argument, value_of, functions) for argument in atom.arguments))

    terms = [
        reduce(lambda a, b: a * b, [*map(of_atom, monomial), *([factor] if factor != 1 or not monomial else [])])
        for monomial, factor in _terms(size)
    ]
    return reduce(lambda a, b: a + b, terms)


def substitute(size: Size, values: Mapping[str, Size]) -> Size:
    """Replace the symbols that `values` names, and simplify."""
    result: Size = evaluate(size, lambda atom: values.get(atom.name, _of_atom(atom)))
    return result


def _is_size(thing: object) -> bool:
    return isinstance(thing, int | Expression | numbers.Integral)


def _text(atom: Atom) -> str:
    return atom.text


def _terms(size: Size) -> tuple[tuple[Monomial, int], ...]:
    return size.terms if isinstance(size, Expression) else (((), int(size)),)


def _of_atom(atom: Atom) -> Expression:
    return Expression((((atom,), 1),))


def _only_atom(size: Size) -> Atom | None:
    (monomial, factor), *rest = _terms(size)
    return monomial[0] if factor == len(monomial) == 1 and not rest else None


def _is_quotient(atom: Atom | None) -> bool:
    return isinstance(atom, Applied) and atom.function == "//"


def _is_plain(size: Size) -> bool:
    return isinstance(size, int) or ((atom := _only_atom(size)) is not None and not _is_quotient(atom))


def _as_quotient(monomial: Monomial) -> tuple[Size, int] | None:
    """Return the dividend and the divisor of a lone division by a number."""
    match monomial:
        case (Applied("//", (dividend, int(divisor))),):
            return dividend, divisor
    return None


def _sum(terms: Iterable[tuple[Monomial, int]]) -> Size:
    collected: Terms = {}
    for monomial, factor in terms:
        collected[monomial] = collected.get(monomial, 0) + factor
    kept = [term for term in collected.items() if term[1]]
    if not any(monomial for monomial, _ in kept):
        return collected.get((), 0)
    return Expression(tuple(sorted(kept, key=lambda term: (-len(term[0]), [atom.text for atom in term[0]]))))


def _product_bounds(a: Bounds, b: Bounds) -> Bounds:
    corners = [x * y if x and y else 0 for x in a for y in b]
    return min(corners), max(corners)


def _bounds_without_quotient(size: Expression) -> Bounds:
    """Write one `a // d` as `(a - remainder) / d`, so that it can cancel: `H - H // 2` is then never negative."""
    for monomial, factor in size.terms:
        if len(size.terms) > 1 + (not size.terms[-1][0]) and (parts := _as_quotient(monomial)):
            dividend, divisor = parts
            low, high = bounds((size - _of_atom(monomial[0]) * factor) * divisor + dividend * factor)
            slack = -factor * (divisor - 1)
            low, high = low + min(slack, 0), high + max(slack, 0)
            return low if math.isinf(low) else -(-low // divisor), high if math.isinf(high) else high // divisor
    return -math.inf, math.inf


def _quotient(dividend: Size, divisor: Size) -> Size:
    if isinstance(divisor, Expression):
        exact = _exact_quotient(dividend, divisor)
        return _of_atom(Applied("//", (dividend, divisor))) if exact is None else exact
    if (divisor := int(divisor)) < 0:
        return _quotient(-dividend, -divisor)
    whole = _sum((monomial, factor // divisor) for monomial, factor in _terms(dividend))
    rest = dividend - whole * divisor
    if not isinstance(rest, Expression):
        return whole
    common = math.gcd(divisor, *(factor for monomial, factor in rest.terms if monomial))
    rest, divisor = _sum((monomial, factor // common) for monomial, factor in rest.terms), divisor // common
    for monomial, factor in _terms(rest):
        if factor == 1 and (inner := _as_quotient(monomial)):
            # (a // b + c) // d is (a + b * c) // (b * d).
            others = rest - _of_atom(monomial[0])
            return whole + (inner[0] + inner[1] * others) // (inner[1] * divisor)
    quotient = Applied("//", (rest, divisor))
    low, high = quotient.bounds
    return whole + (int(low) if low == high else _of_atom(quotient))


def _exact_quotient(dividend: Size, divisor: Expression) -> Size | None:
    """Divide polynomials by long division, and return None if something is left."""
    (leading, leading_factor), *_ = divisor.terms
    result: Size = 0
    while isinstance(dividend, Expression) or dividend:
        (monomial, factor), *_ = _terms(dividend)
        remaining = list(monomial)
        for atom in leading:
            if atom not in remaining:
                return None
            remaining.remove(atom)
        if factor % leading_factor:
            return None
        term = _sum([(tuple(remaining), factor // leading_factor)])
        result, dividend = result + term, dividend - term * divisor
    return result


def _flattened(function: str, sizes: Iterable[Size]) -> list[Size]:
    flat: list[Size] = []
    for size in sizes:
        atom = _only_atom(size)
        flat += atom.arguments if isinstance(atom, Applied) and atom.function == function else [size]
    return list(dict.fromkeys(flat))


def _applied(function: str, arguments: list[Size]) -> Size:
    ordered = sorted(arguments, key=lambda size: (isinstance(size, int), str(size)))
    return ordered[0] if len(ordered) == 1 else _of_atom(Applied(function, tuple(ordered)))


def _extreme(function: str, sizes: Iterable[Size], wins: Callable[[Any, Any], Truth]) -> Size:
    kept: list[Size] = []
    for size in _flattened(function, sizes):
        if not any(wins(other, size) is True for other in kept):
            kept = [other for other in kept if wins(size, other) is not True] + [size]
    return _applied(function, kept)
