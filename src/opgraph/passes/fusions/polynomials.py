"""Multiplies out the arithmetic before a value, so that one rule matches a formula in any order and bracketing."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import TypeAlias

import numpy as np

from opgraph.graph.value import Node, Value
from opgraph.passes.rewriting import producer, scalar_of

Term: TypeAlias = frozenset[tuple[Value, int]]  # tensors with their powers
Polynomial: TypeAlias = Mapping[Term, float]

ARITHMETIC = ("add", "subtract", "multiply", "divide", "negative", "reciprocal", "square", "power")
_DEEPEST = 5  # ops between a formula's result and its tensors
_MOST_TERMS = 8
_ROUNDINGS = 4  # by which a coefficient may be off, as it is a product of rounded constants


def term(*factors: Value) -> Term:
    return frozenset(Counter(factors).items())


def sources(value: Value, depth: int = _DEEPEST) -> Iterator[Value]:
    """Yield a value and those from which a little arithmetic makes it."""
    yield value
    if depth and (node := producer(value, *ARITHMETIC)) is not None:
        for operand in node.operands:
            yield from sources(operand, depth - 1)


def multiplied_out(value: Value, variables: Collection[Value] = (), depth: int = _DEEPEST) -> Polynomial:
    """Return a value in terms of the variables, and of whatever else is no arithmetic or lies too far back."""
    if (number := scalar_of(value)) is not None:
        return {term(): number}
    node = producer(value, *ARITHMETIC) if depth and value not in set(variables) else None
    found = node and _combined(node, [multiplied_out(operand, variables, depth - 1) for operand in node.operands])
    return found if found and len(found) <= _MOST_TERMS else {term(value): 1.0}


def is_formula(value: Value, variables: Collection[Value], formula: Polynomial, depth: int = _DEEPEST) -> bool:
    """Whether a value is this polynomial of the variables, but for the rounding of its constants."""
    epsilon = float(np.spacing(np.ones((), value.dtype)))
    found, tolerance = multiplied_out(value, variables, depth), _ROUNDINGS * epsilon
    return found.keys() == formula.keys() and all(math.isclose(found[t], formula[t], rel_tol=tolerance) for t in found)


def _combined(node: Node, operands: list[Polynomial]) -> Polynomial | None:
    first, last = operands[0], operands[-1]
    match node.op.name:
        case "add":
            return _sum(first, last)
        case "subtract":
            return _sum(first, _product(last, {term(): -1}))
        case "negative":
            return _product(first, {term(): -1})
        case "multiply" | "square":
            return _product(first, last)
        case "divide" | "reciprocal" if len(last) == 1 and all(last.values()):
            ((divisor, number),) = last.items()
            inverse = {frozenset((x, -power) for x, power in divisor): 1 / number}
            return _product(first, inverse) if node.op.name == "divide" else inverse
        case "power" if last == {term(): 2}:
            return _product(first, first)
        case "power" if last == {term(): 3}:
            return _product(first, _product(first, first))
    return None


def _sum(a: Polynomial, b: Polynomial) -> Polynomial:
    return {each: a.get(each, 0) + b.get(each, 0) for each in (*a, *b)}


def _product(a: Polynomial, b: Polynomial) -> Polynomial:
    """A power or a coefficient that cancels stays as 0, since x / x and x - x are not always numbers."""
    total: dict[Term, float] = defaultdict(float)
    for left, first in a.items():
        for right, second in b.items():
            powers = Counter(dict(left))
            powers.update(dict(right))
            total[frozenset(powers.items())] += first * second
    return dict(total)
