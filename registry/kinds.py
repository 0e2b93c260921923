"""Refuses an expression that no call could evaluate, by trying each of its parts on one value of each name's kind."""

import ast
import contextlib
from typing import Any

from opgraph.dtypes import BY_NAME, name_of
from opgraph.errors import Error, suggestion
from opgraph.registry import expressions
from opgraph.registry.attributes import leaves
from opgraph.registry.document import Section
from opgraph.registry.domains import parse_domain
from opgraph.registry.schema import Op, name_in
from opgraph.shape_inference.truth import NotKnownYet

_SIZE, _RUN, _PAIRS = 2, (2, 2), ((1, 1), (1, 1))
_ATTRIBUTES: dict[str, Any] = {"int": 1, "ints": (1, 1), "float": 1.5, "floats": (1.5, 1.5), "bool": True, "str": ""}
_ATTRIBUTES |= {"pairs": _PAIRS, "padding": _PAIRS, "dtype": "float32", "layout": "channels_first"}
_DEPENDS_ON_VALUES = (NotKnownYet, ArithmeticError, LookupError, ValueError)


def check_kinds(op: Op, entry: Section) -> None:
    """Refuse a run where a single size belongs, a number where a condition does, and their like."""
    samples = _Samples(op)
    for name, source in op.lets.items():
        with entry.section("let").at(name):
            samples.define(name, source)
    for rule in op.rules:
        if rule.holds is not None:
            with entry.section("require").at(rule.name):
                if isinstance(expressions.parse(rule.holds), ast.BinOp):
                    raise Error(f"{rule.holds!r} is a number, not a condition")
                samples.try_parts(rule.holds)
    for name, source in op.domains.items():
        with entry.section("domain").at(name):
            for end in parse_domain(source)[:2]:
                samples.try_parts(str(end))
    for port in op.outputs:
        for token in port.tokens:
            if not token.isdecimal() and not token.startswith("?"):
                name = name_in(token)
                with entry.section("let").at(name) if name in op.lets else entry.section("outputs").at(port.tag):
                    _check_size(token, samples)
        if isinstance(port.variadic, str):
            with entry.section("outputs").at(port.tag):
                samples.try_parts(port.variadic)


def _check_size(token: str, samples: "_Samples") -> None:
    name = name_in(token)
    with contextlib.suppress(NotKnownYet):
        value = samples[name]
        if isinstance(value, tuple) != token.startswith("*"):
            raise Error(f"{name} is {f'a run, written *{name}' if isinstance(value, tuple) else 'a single axis'}")
        if not all(isinstance(size, int) for size in leaves(value)):
            raise Error(f"{name} is a size, so it must be made of whole numbers. floor() gives one")


class _Samples:
    def __init__(self, op: Op) -> None:
        self._op = op
        self._values: dict[str, Any] = {variable: name_of(dtypes[0]) for variable, dtypes in op.dtypes.items()}
        self._values |= {attr.name: _ATTRIBUTES[attr.type] for attr in op.attrs if attr.type in _ATTRIBUTES}
        self._values |= {name: _SIZE if name == token else _RUN for name, token in op.letters.items()}

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            raise NotKnownYet
        return self._values[name]

    def given(self, name: str) -> bool:
        return True

    def count(self, tag: str) -> int:
        if tag in self._op.attr:
            raise TypeError("count takes the tag of an input")
        return len(_RUN)

    def define(self, name: str, source: str) -> None:
        self.try_parts(source)
        self._values.pop(name, None)
        tree = expressions.parse(source)
        with contextlib.suppress(*_DEPENDS_ON_VALUES):
            branches = (tree.body, tree.orelse) if isinstance(tree, ast.IfExp) else (tree,)
            values = [expressions.evaluate_node(branch, self) for branch in branches]
            if len(set(map(type, values))) == 1:
                self._values[name] = values[0]

    def try_parts(self, source: str) -> None:
        """The innermost part goes first, and so does a branch that these values would not take."""
        tree = expressions.parse(source)
        parts = [
            node for node in ast.walk(tree) if isinstance(node, ast.BinOp | ast.Call | ast.Compare | ast.Subscript)
        ]
        for part in reversed(parts):
            text = ast.unparse(part)
            names = list(dict.fromkeys(expressions.names_under(part)))
            try:
                expressions.evaluate_node(part, self)
            except TypeError:
                kinds = "".join(f", {name} is {_kind_of(self._values.get(name))}" for name in names)
                raise Error(f"{text} cannot be evaluated{kinds.replace(',', ':', 1)}") from None
            except _DEPENDS_ON_VALUES as error:
                if not names and not any(expressions.names_under(part, inside_given=True)):
                    raise Error(f"{text} cannot be evaluated: {error}") from None
            if isinstance(part, ast.Compare):
                self._check_dtype_names(part)

    def _check_dtype_names(self, comparison: ast.Compare) -> None:
        op, sides = self._op, (comparison.left, *comparison.comparators)
        variables = op.types.keys() - {*op.letters, *op.attr, *op.lets}
        if any(isinstance(side, ast.Name) and side.id in variables for side in sides):
            for node in ast.walk(comparison):
                if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value not in BY_NAME:
                    raise Error(f"{node.value!r} is no dtype.{suggestion(node.value, BY_NAME)}")


def _kind_of(sample: Any) -> str:
    if isinstance(sample, tuple):
        return "a run of pairs" if sample and isinstance(sample[0], tuple) else "a run"
    return "text" if isinstance(sample, str) else "a single number"
