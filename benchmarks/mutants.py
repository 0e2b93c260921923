"""Plants one fault at a time in the declarations and in the shape helpers."""

import ast
import copy
import inspect
import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any
from unittest import mock

from opgraph.registry import table
from opgraph.registry.schema import Op

OFF_BY_ONE, ROUNDING, SWAPPED, DROPPED, DTYPE = KINDS = (
    "off by one",
    "floor for ceiling",
    "swapped axes",
    "dropped rule",
    "wrong dtype",
)
_LOOSER_OR_TIGHTER = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}


@dataclass(frozen=True)
class Mutant:
    kind: str
    target: Op | FunctionType
    change: str
    planted: Callable[[], AbstractContextManager[Any]]

    def __str__(self) -> str:
        place = self.target.name if isinstance(self.target, Op) else f"{self.target.__qualname__}()"
        return f"{place}: {self.change}"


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


def _mutated_trees(tree: ast.AST) -> Iterator[tuple[str, str, ast.AST]]:
    """Yield the kind, the description and the tree of each fault that changes one node."""
    for node in ast.walk(tree):
        for kind, variant in _variants(node):
            # With this memo, the copy has the variant wherever the tree has the node.
            changed = copy.deepcopy(tree, {id(node): variant})
            lines = zip(ast.unparse(tree).splitlines(), ast.unparse(changed).splitlines(), strict=True)
            before, after = next((a.strip(), b.strip()) for a, b in lines if a != b)
            yield kind, f"`{before}` becomes `{after}`", changed


def _mutated_ops(op: Op) -> Iterator[tuple[str, str, Op]]:
    for place, rule in enumerate(op.rules):
        if rule.holds is not None:
            before, after = op.rules[:place], op.rules[place + 1 :]
            yield DROPPED, f"no {rule.name}", replace(op, rules=before + after)
            for kind, change, tree in _mutated_trees(_expression(rule.holds)):
                yield kind, change, replace(op, rules=(*before, replace(rule, holds=ast.unparse(tree)), *after))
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


def declaration_mutants(op: Op) -> Iterator[Mutant]:
    for kind, change, mutated in _mutated_ops(op):
        yield Mutant(kind, op, change, partial(mock.patch.dict, table._ops, {op.name: mutated}))


def helper_mutants(module: ModuleType) -> Iterator[Mutant]:
    definitions = ast.parse(inspect.getsource(module)).body
    owners = [(module, definitions)]
    owners += [(getattr(module, each.name), each.body) for each in definitions if isinstance(each, ast.ClassDef)]
    for owner, body in owners:
        for definition in (each for each in body if isinstance(each, ast.FunctionDef)):
            if isinstance(function := getattr(owner, definition.name), FunctionType):
                for kind, change, tree in _mutated_trees(definition):
                    constants = compile(ast.unparse(tree), module.__name__, "exec").co_consts
                    code = next(each for each in constants if getattr(each, "co_name", "") == definition.name)
                    yield Mutant(kind, function, change, partial(_with_code, function, code))


@contextmanager
def _with_code(function: FunctionType, code: CodeType) -> Iterator[None]:
    """Change a function in place, so that every module which imported it has the fault."""
    original, function.__code__ = function.__code__, code
    try:
        yield
    finally:
        function.__code__ = original
