"""Plants one fault at a time in the declarations, the shape helpers, the gradient rules and the CPU's kernels."""

import ast
import copy
import gc
import inspect
import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from types import FunctionType, ModuleType
from typing import Any
from unittest import mock

from opgraph.registry import table
from opgraph.registry.attributes import SIZE_TYPES
from opgraph.registry.expressions import names_in
from opgraph.registry.schema import Op

OFF_BY_ONE, ROUNDING, SWAPPED, DROPPED, DTYPE, STRICTER, GRADIENT, KERNEL = KINDS = (
    "off by one",
    "floor for ceiling",
    "swapped axes",
    "dropped rule",
    "wrong dtype",
    "stricter rule",
    "gradient rule",
    "fast kernel",
)
_LOOSER_OR_TIGHTER = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
_OTHER_OPERATOR = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult}
_NEEDLESS_CONDITIONS = ("{} >= 2", "{} != 3", "{} <= 16", "{} % 2 == 0")


@dataclass(frozen=True)
class Mutant:
    kind: str
    target: Op | FunctionType
    change: Callable[[], str]  # there are thousands, so only those that are drawn are spelled out
    planted: Callable[[], AbstractContextManager[Any]]
    line: int = 0  # in the file of a function

    def __str__(self) -> str:
        place = self.target.name if isinstance(self.target, Op) else f"{self.target.__module__}:{self.line}"
        return f"{place}: {self.change()}"


def _expression(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


def _variants(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Yield the faulty nodes that may take one node's place."""
    match node:
        case ast.Constant(value) if type(value) is int:
            yield from ((OFF_BY_ONE, ast.Constant(value + by)) for by in (1, -1))
        case ast.Compare(left, [symbol], others) if type(symbol) in _LOOSER_OR_TIGHTER:
            yield OFF_BY_ONE, ast.Compare(left, [_LOOSER_OR_TIGHTER[type(symbol)]()], others)
        case ast.BinOp(left, ast.FloorDiv(), right):
            yield ROUNDING, _expression(f"-(-({ast.unparse(left)}) // ({ast.unparse(right)}))")
        case ast.IfExp(test, ast.Name() as body, ast.Name() as other):
            yield SWAPPED, ast.IfExp(test, other, body)
        case ast.Return(ast.Tuple([first, second, *rest])):
            yield SWAPPED, ast.Return(ast.Tuple([second, first, *rest], ast.Load()))
        case ast.Expr(ast.Call(ast.Name("require"))):
            yield DROPPED, ast.Pass()


def _slips(kind: str, node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Yield the faults of code that computes values, and not only sizes."""
    yield from ((kind, variant) for _, variant in _variants(node))
    match node:
        case ast.Constant(bool(value)):
            yield kind, ast.Constant(not value)
        case ast.Constant(float(value)):
            yield kind, ast.Constant(value * 1.01 or 0.01)
        case ast.BinOp(left, symbol, right) if type(symbol) in _OTHER_OPERATOR:
            yield kind, ast.BinOp(left, _OTHER_OPERATOR[type(symbol)](), right)
        case ast.UnaryOp(ast.USub() | ast.Not(), operand):
            yield kind, operand
        case ast.Call(function, [ast.Name() as first, ast.Name() as second, *rest], keywords) if first.id != second.id:
            yield kind, ast.Call(function, [second, first, *rest], keywords)


def _replaced(tree: ast.AST, node: ast.AST, variant: ast.AST) -> ast.AST:
    return copy.deepcopy(tree, {id(node): variant})  # with this memo, the copy has the variant for the node


def _described(tree: ast.AST, node: ast.AST, variant: ast.AST) -> str:
    lines = zip(*(ast.unparse(each).splitlines() for each in (tree, _replaced(tree, node, variant))), strict=False)
    return next((f"`{a.strip()}` becomes `{b.strip()}`" for a, b in lines if a != b), "nothing")


def _mutated_trees(tree: ast.AST) -> Iterator[tuple[str, str, ast.AST]]:
    """Yield the kind, the description and the tree of each fault that changes one node."""
    for node in ast.walk(tree):
        for kind, variant in _variants(node):
            yield kind, _described(tree, node, variant), _replaced(tree, node, variant)


def _mutated_ops(op: Op) -> Iterator[tuple[str, str, Op]]:
    for place, rule in enumerate(op.rules):
        if rule.holds is not None:
            before, after = op.rules[:place], op.rules[place + 1 :]
            yield DROPPED, f"no {rule.name}", replace(op, rules=before + after)
            for kind, change, tree in _mutated_trees(_expression(rule.holds)):
                yield kind, change, replace(op, rules=(*before, replace(rule, holds=ast.unparse(tree)), *after))
    yield from ((STRICTER, change, stricter) for change, stricter in _stricter_ops(op))
    for name, source in op.lets.items():
        shifted = [(OFF_BY_ONE, f"{name} is one more", _expression(f"({source}) + 1"))]
        for kind, change, tree in [*shifted, *_mutated_trees(_expression(source))]:
            yield kind, change, replace(op, lets={**op.lets, name: ast.unparse(tree)})
    for side, ports in ("inputs", op.inputs), ("outputs", op.outputs):
        for place, port in enumerate(ports):
            changes: list[tuple[str, str, str]] = []
            for axis, (a, b) in enumerate(itertools.pairwise(port.tokens)):
                if a != b and not (port.follows and axis < 2 and "*" in a + b):
                    changes.append((SWAPPED, "shape", " ".join((*port.tokens[:axis], b, a, *port.tokens[axis + 2 :]))))
            if side == "outputs":
                changes += [(DTYPE, "type", other) for other in (*op.types, "float32", "int32") if other != port.type]
            for kind, key, value in changes:
                mutated = replace(port, shape=value) if key == "shape" else replace(port, type=value)
                changed = (*ports[:place], mutated, *ports[place + 1 :])
                whole = replace(op, inputs=changed) if side == "inputs" else replace(op, outputs=changed)
                yield kind, f"{port.tag} has the {key} `{value}`", whole


def _stricter_ops(op: Op) -> Iterator[tuple[str, Op]]:
    for place, rule in enumerate(op.rules):
        for letter in (name for name in names_in(rule.holds or "0") if name in op.letters):
            for condition in _NEEDLESS_CONDITIONS:
                stricter = replace(rule, holds=f"({rule.holds}) and {condition.format(letter)}")
                rules = (*op.rules[:place], stricter, *op.rules[place + 1 :])
                yield f"{rule.name} also needs `{condition.format(letter)}`", replace(op, rules=rules)
    for attr in op.attrs:
        # With a default at its `min`, the file would not load.
        if attr.type in SIZE_TYPES and attr.min is not None and attr.default != attr.min:
            attrs = tuple(replace(attr, min=attr.min + 1) if each is attr else each for each in op.attrs)
            yield f"{attr.name} is at least {attr.min + 1}", replace(op, attrs=attrs)


def declaration_mutants(op: Op) -> Iterator[Mutant]:
    for kind, change, mutated in _mutated_ops(op):
        yield Mutant(kind, op, partial(str, change), partial(mock.patch.dict, table._ops, {op.name: mutated}))


def code_mutants(module: ModuleType, kind: str | None = None) -> Iterator[Mutant]:
    """Yield the faults in a module: of one kind for gradient rules and kernels, and else those of shapes."""
    variants = _variants if kind is None else partial(_slips, kind)
    functions = _functions_of(module)
    for definition in _definitions(ast.parse(inspect.getsource(module))):
        first = min(each.lineno for each in (definition, *getattr(definition, "decorator_list", ())))
        function = functions.get((first, getattr(definition, "name", "<lambda>")))
        if function is None or function.__code__.co_freevars:
            continue
        body = definition.body if isinstance(definition.body, list) else [definition.body]
        for node in (node for statement in body for node in ast.walk(statement)):
            for found, variant in variants(node):
                change, planted = (definition, node, variant), partial(_with_code, function, definition, node, variant)
                yield Mutant(found, function, partial(_described, *change), planted, node.lineno)


def _definitions(tree: ast.AST) -> Iterator[ast.FunctionDef | ast.Lambda]:
    """Yield the functions that lie in no other."""
    for node in ast.iter_child_nodes(tree):
        yield from [node] if isinstance(node, ast.FunctionDef | ast.Lambda) else _definitions(node)


def _functions_of(module: ModuleType) -> dict[tuple[int, str], FunctionType]:
    """Return each function by its line and name. A decorator may have hidden it, but it still refers to its module."""
    functions = (each for each in gc.get_referrers(vars(module)) if type(each) is FunctionType)
    return {(each.__code__.co_firstlineno, each.__code__.co_name): each for each in functions}


@contextmanager
def _with_code(function: FunctionType, definition: ast.AST, node: ast.AST, variant: ast.AST) -> Iterator[None]:
    """Change a function in place, so that every module which imported it has the fault."""
    original = function.__code__
    constants = compile(ast.unparse(_replaced(definition, node, variant)), "<mutant>", "exec").co_consts
    function.__code__ = [each for each in constants if getattr(each, "co_name", "") == original.co_name][-1]
    try:
        yield
    finally:
        function.__code__ = original
