"""The expression language of `require` and `let`: a small part of Python's syntax, which cannot run code.

Arithmetic on a run works on each of its sizes. A comparison with a run must hold for each of them.
"""

import ast
import inspect
import math
import operator
from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import Any, Protocol

from opgraph.errors import Error, suggestion
from opgraph.shape_inference.helpers import HELPERS
from opgraph.shape_inference.sizes import Expression, equal, product
from opgraph.shape_inference.truth import UNDECIDED, NotKnownYet, Truth, all_of, any_of, negated

_LONGEST = 1000  # characters; it also bounds how deeply evaluation recurses
_MOST_BITS = 4096  # of a power
_MOST_FACTORS = 8  # of a power of a symbolic size
_ABOUT_NAMES = ("given", "count")  # these ask about an input or attribute, and do not read it


def _equal(a: Any, b: Any) -> Truth:
    return equal(a, b) if isinstance(a, Expression) or isinstance(b, Expression) else bool(a == b)


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, Expression) or isinstance(base, Expression):
        if not isinstance(exponent, int) or not 0 <= exponent <= _MOST_FACTORS:
            raise NotKnownYet
        return product([base] * exponent)
    if isinstance(base, int) and isinstance(exponent, int):
        if exponent < 0:
            raise ValueError("a whole number has no negative power")
        if (abs(base).bit_length() - 1) * exponent > _MOST_BITS:
            raise OverflowError("the power is too large")
        return base**exponent
    return math.pow(base, exponent)


def _divide(a: Any, b: Any) -> Any:
    if isinstance(a, Expression) or isinstance(b, Expression):
        raise NotKnownYet
    return a / b


_ARITHMETIC: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.Div: _divide,
}
_COMPARISONS: dict[type[ast.AST], Callable[[Any, Any], Truth]] = {
    ast.Eq: _equal,
    ast.NotEq: lambda a, b: negated(_equal(a, b)),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_SYNTAX = (
    *(ast.Constant, ast.Name, ast.Load, ast.Call, ast.Tuple, ast.Subscript, ast.Slice, ast.IfExp),
    *(ast.BinOp, ast.UnaryOp, ast.USub, ast.Not, ast.BoolOp, ast.And, ast.Or, ast.Compare, ast.In, ast.NotIn),
    *_ARITHMETIC,
    *_COMPARISONS,
)


class Names(Protocol):
    def __getitem__(self, name: str) -> Any: ...

    def given(self, name: str) -> bool: ...

    def count(self, tag: str) -> int: ...


@cache
def parse(source: str) -> ast.expr:
    """Return the tree of an expression that uses only the allowed syntax and helpers."""
    if len(source) > _LONGEST:
        raise Error(f"an expression may have {_LONGEST} characters, and this has {len(source)}")
    try:
        tree = _tree(source)
    except (SyntaxError, ValueError) as error:
        raise Error(f"{source!r} is not an expression: {error.args[0]}") from None
    floors = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and ast.unparse(node.func) == "floor")
    floored = {inner for node in floors for inner in ast.walk(node)}
    for node in ast.walk(tree):
        if not isinstance(node, _SYNTAX):
            raise Error(f"{source!r} uses {type(node).__name__}, which expressions do not allow")
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and node not in floored:
            raise Error(f"{source!r} uses /, which is allowed only inside floor(). Use // to divide")
        if isinstance(node, ast.Call):
            _check_call(source, node)
    return tree


@cache
def _tree(source: str) -> ast.expr:
    return ast.parse(source.strip(), mode="eval").body


def _check_call(source: str, call: ast.Call) -> None:
    called = ast.unparse(call.func)
    if called in _ABOUT_NAMES:
        if [type(argument) for argument in call.args] != [ast.Name]:
            raise Error(f"in {source!r}, {called} takes the name of one input or attribute")
        return
    if called not in HELPERS:
        raise Error(f"{source!r} calls {called}, which is no helper.{suggestion(called, [*HELPERS, *_ABOUT_NAMES])}")
    signature = inspect.signature(HELPERS[called])
    try:
        signature.bind(*call.args)
    except TypeError:
        raise Error(f"in {source!r}, {called} takes ({', '.join(signature.parameters)})") from None


@cache
def names_in(source: str, *, inside_given: bool = False) -> tuple[str, ...]:
    """Return the names whose values an expression reads, or those whose presence or count it asks for."""
    return tuple(dict.fromkeys(names_under(parse(source), inside_given=inside_given)))


def names_under(node: ast.AST, *, inside_given: bool = False) -> Iterator[str]:
    match node:
        case ast.Call(ast.Name(called), [ast.Name(name)]) if called in _ABOUT_NAMES:
            if inside_given:
                yield name
        case ast.Name(name):
            if not inside_given:
                yield name
        case _:
            for child in node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node):
                yield from names_under(child, inside_given=inside_given)


def check_names(source: str, readable: Collection[str], optional: Collection[str]) -> None:
    """Refuse an expression that names something which its op does not declare."""
    for names, known in (names_in(source), readable), (names_in(source, inside_given=True), optional):
        for name in names:
            if name not in known:
                raise Error(f"{source!r} names {name}, which is none of: {', '.join(known)}.{suggestion(name, known)}")


def evaluate(source: str, names: Names) -> Any:
    """Evaluate an expression that `parse` accepted when its op was declared."""
    return evaluate_node(_tree(source), names)


def evaluate_node(node: ast.expr | None, names: Names) -> Any:
    match node:
        case ast.Name(name):
            return names[name]
        case ast.Constant(value):
            return value
        case ast.Call(ast.Name("given"), [ast.Name(name)]):
            return names.given(name)
        case ast.Call(ast.Name("count"), [ast.Name(name)]):
            return names.count(name)
        case ast.Call(ast.Name(helper), arguments):
            return HELPERS[helper](*(evaluate_node(argument, names) for argument in arguments))
        case ast.BinOp(left, symbol, right):
            return _each(_ARITHMETIC[type(symbol)], evaluate_node(left, names), evaluate_node(right, names))
        case ast.Compare(left, symbols, others):
            sides = [evaluate_node(side, names) for side in (left, *others)]
            return all_of(map(_compare, symbols, sides, sides[1:]))
        case ast.BoolOp(symbol, parts):
            return (all_of if isinstance(symbol, ast.And) else any_of)(evaluate_node(part, names) for part in parts)
        case ast.UnaryOp(ast.Not(), operand):
            return negated(evaluate_node(operand, names))
        case ast.UnaryOp(_, operand):
            return _each(operator.sub, 0, evaluate_node(operand, names))
        case ast.IfExp(test, if_true, if_false):
            return evaluate_node(if_true if evaluate_node(test, names) else if_false, names)
        case ast.Tuple(elements):
            return tuple(evaluate_node(element, names) for element in elements)
        case ast.Subscript(run, place):
            return evaluate_node(run, names)[evaluate_node(place, names)]
        case ast.Slice(start, stop, step):
            return slice(*(evaluate_node(part, names) for part in (start, stop, step)))
    return None


def _each(function: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    if isinstance(a, str) != isinstance(b, str) and function is operator.mul:
        raise TypeError("text cannot be multiplied")
    if isinstance(a, tuple) and isinstance(b, tuple):
        return tuple(_each(function, x, y) for x, y in zip(a, b, strict=True))
    if isinstance(a, tuple):
        return tuple(_each(function, x, b) for x in a)
    if isinstance(b, tuple):
        return tuple(_each(function, a, y) for y in b)
    if isinstance(a, Expression) or isinstance(b, Expression):
        a, b = _whole(a), _whole(b)
    return function(a, b)


def _whole(number: Any) -> Any:
    """Symbolic sizes mix only with whole numbers."""
    if isinstance(number, float) and not number.is_integer():
        raise NotKnownYet
    return int(number) if isinstance(number, float) else number


def _compare(symbol: ast.cmpop, a: Any, b: Any) -> Truth:
    if isinstance(symbol, ast.In | ast.NotIn):
        if not isinstance(b, tuple):
            raise TypeError("what follows `in` must be a run or a tuple")
        is_run = isinstance(a, tuple) and not any(isinstance(entry, tuple) for entry in b)
        found = [any_of(_compare(ast.Eq(), each, entry) for entry in b) for each in (a if is_run else [a])]
        return all_of(found) if isinstance(symbol, ast.In) else negated(any_of(found))
    if isinstance(a, tuple) and isinstance(b, tuple):
        if isinstance(symbol, ast.NotEq):
            return negated(_compare(ast.Eq(), a, b))
        if len(a) != len(b):
            return False
    return _all_true(_each(_COMPARISONS[type(symbol)], a, b))


def _all_true(truths: Any) -> Truth:
    if isinstance(truths, tuple):
        return all_of(map(_all_true, truths))
    return UNDECIDED if truths is UNDECIDED else bool(truths)
