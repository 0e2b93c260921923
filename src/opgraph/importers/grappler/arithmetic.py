"""Rewrites of elementwise chains. Each returns what replaces a call's result, or None if it does not apply."""

from typing import NamedTuple

from opgraph.dtypes import FLOAT32, FLOAT64, FLOATS
from opgraph.graph.value import Value
from opgraph.importers.grappler.view import Call, View

_ADDITIONS = ("Add", "AddV2")
_SUMS = (*_ADDITIONS, "Sub")
_ROOTS = {0.5: ("Sqrt", "sqrt"), -0.5: ("Rsqrt", "rsqrt")}
_OPPOSITES = {"Less": "greater_equal", "LessEqual": "greater", "Greater": "less_equal", "GreaterEqual": "less"}


def log_softmax(view: View, log: Call) -> Value | None:
    """Grappler leaves a softmax that is shared or reshaped, but -inf is never the better answer."""
    reshape = view.producer(log.inputs[0], ["Reshape"])
    softmax = view.producer((reshape or log).inputs[0], ["Softmax"])
    if softmax is None:
        return None
    y = view.add(log, "LogSoftmax", "log_softmax", *softmax.inputs, **softmax.parts[-1].attrs)
    return view.repeat(reshape, {reshape.inputs[0]: y}) if reshape else y


def log1p(view: View, log: Call) -> Value | None:
    if total := view.producer(log.inputs[0], _ADDITIONS):
        for x, ones in total.inputs, total.inputs[::-1]:
            if view.is_filled_with(ones, 1):
                return view.add(log, "Log1p", "log1p", _broadcast(view, log, x, ones))
    return None


def expm1(view: View, difference: Call) -> Value | None:
    y, ones = difference.inputs
    if (exp := view.producer(y, ["Exp"])) and view.is_filled_with(ones, 1):
        return view.add(difference, "Expm1", "expm1", _broadcast(view, difference, exp.inputs[0], ones))
    return None


def _broadcast(view: View, call: Call, x: Value, ones: Value) -> Value:
    return x if ones.shape == () else view.add(call, "Mul", "multiply", x, ones)


def root(view: View, power: Call) -> Value | None:
    """A root of -inf is NaN, where its power is not."""
    x, exponent = power.inputs
    for number, (source_op, op) in _ROOTS.items():
        if exponent.shape == () and view.is_filled_with(exponent, number):
            return view.add(power, source_op, op, x)
    return None


def opposite_comparison(view: View, negation: Call) -> Value | None:
    """`not x < y` becomes `x >= y`, which is false for NaN too."""
    comparison = view.producer(negation.inputs[0], _OPPOSITES, unshared=True)
    if comparison is None or view.is_fetched(negation):
        return None
    op = _OPPOSITES[comparison.op]
    return view.add(negation, op.title().replace("_", ""), op, *comparison.inputs)


def times_reciprocal(view: View, division: Call) -> Value | None:
    """The last bit of a quotient decides what a floor or a cast makes of it."""
    if division.result.dtype not in FLOATS or not view.is_constant(divisor := division.inputs[1]):
        return None
    reciprocal = view.add(division, "Reciprocal", "reciprocal", divisor)
    product = view.add(division, "Mul", "multiply", division.inputs[0], reciprocal)
    merged = merged_constants(view, Call([product.node], product.node.operands))
    return product if merged is None else merged


class _Term(NamedTuple):
    value: Value
    is_negated: bool


def merged_constants(view: View, outer: Call) -> Value | None:
    """`(x + a) + b` becomes `x + (a + b)`, and so for differences and products. A small `b` may vanish beside `a`."""
    if outer.result.dtype not in (FLOAT32, FLOAT64) or not (outer_terms := _variable_and_constant(view, outer)):
        return None
    rest, last = outer_terms
    inner = view.producer(rest.value, ["Mul"] if outer.op == "Mul" else _SUMS, unshared=True)
    if inner is None or not (inner_terms := _variable_and_constant(view, inner)):
        return None
    x, first = (_Term(term.value, term.is_negated != rest.is_negated) for term in inner_terms)
    if outer.op == "Mul":
        return view.add(outer, "Mul", "multiply", x.value, view.add(outer, "Mul", "multiply", first.value, last.value))
    constant = view.add(outer, "Add", "add", _signed(view, outer, first), _signed(view, outer, last))
    if x.is_negated:
        return view.add(outer, "Sub", "subtract", constant, x.value)
    return view.add(outer, "Add", "add", x.value, constant)


def _variable_and_constant(view: View, call: Call) -> tuple[_Term, _Term] | None:
    left, right = _Term(call.inputs[0], False), _Term(call.inputs[1], call.op == "Sub")
    if view.is_constant(left.value) == view.is_constant(right.value):
        return None
    return (left, right) if view.is_constant(right.value) else (right, left)


def _signed(view: View, call: Call, term: _Term) -> Value:
    return view.add(call, "Neg", "negative", term.value) if term.is_negated else term.value
