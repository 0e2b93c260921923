"""Checks a call against its op's declaration, and gives the types of its results."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from opgraph.errors import Error, RuleError, suggestion
from opgraph.registry import attributes, dispatch
from opgraph.registry.schema import Op
from opgraph.registry.scope import Scope
from opgraph.registry.symbolic_values import with_values
from opgraph.shape_inference.rules import BrokenRule
from opgraph.shape_inference.sizes import Expression, Size, Symbol, fresh, symbols_of
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import NotKnownYet, referee

_LONGEST_SIZE = 200  # characters; past it a size helps nobody, and costs time at every later node
_MOST_AXES = 32
_MOST_REMEMBERED = 8192


class Inferred(NamedTuple):
    types: tuple[TensorType, ...]
    attrs: Mapping[str, Any]  # with defaults filled in and written out for each axis; late ones as far as known


_remembered: dict[Any, Inferred] = {}


def infer(
    op: Op,
    inputs: Sequence[TensorType | None],
    attrs: Mapping[str, Any],
    name: str = "",
    symbolic: dict[Any, Inferred] | None = None,
) -> Inferred:
    """Raise a RuleError that names the node, or return its types.

    An attribute that a Value gives is passed as that Value's type. `symbolic` keeps the results that hold symbols.
    It serves one graph, since a symbol's identity tells which graph it is from.
    """
    try:
        known = read_attrs(op, attrs)
        if op.structural and not op.inputs:  # a source, which states its own type
            return Inferred((dispatch.shape_fn(op)(**known),), known)
        if op.structural or referee.get() is not None:
            return _infer(op, inputs, known)
        key = (op, *inputs, *known.items())
        if result := _remembered.get(key) or (symbolic and symbolic.get(key)):
            return result
        result = _infer(op, inputs, known)
    except BrokenRule as broken:
        raise _report(op, name, inputs, broken) from None
    # Two calls must not share a fresh symbol.
    if not (symbols := _symbols_of(result.types)) and all(type_.is_concrete for type_ in result.types):
        _remember(_remembered, key, result)
    elif symbolic is not None and symbols <= _symbols_of(inputs):
        _remember(symbolic, key, result)
    return result


def _remember(results: dict[Any, Inferred], key: Any, result: Inferred) -> None:
    if len(results) >= _MOST_REMEMBERED:
        results.clear()
    results[key] = result


def node_title(op: str, name: str) -> str:
    """Return how messages name a node."""
    return f'{op} "{name}"' if name else op


def read_attrs(op: Op, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the checked attributes, without those that only a run can give."""
    for name in given:
        if name not in op.attr:
            raise Error(f"{op.name} has no attribute {name!r}.{suggestion(name, op.attr)}")
    known, defaults = {}, _defaults(op)
    for attr in op.attrs:
        value = given.get(attr.name, attr.default)
        if value is attr.default and attr.name in defaults:
            known[attr.name] = defaults[attr.name]
            continue
        if value is None and attr.default_from:
            value = given.get(attr.default_from)
        if isinstance(value, TensorType) and attr.type != "object":
            if attr.type not in attributes.SIZE_TYPES or (value.dtype is not None and value.dtype.kind not in "iu"):
                statement = f"{attr.name} is {attributes.TYPES[attr.type][1]}"
                raise BrokenRule(f"{attr.name}_type", f"it is a tensor, {value}", statement)
            if not value.can_track_values:
                continue
            sizes = value.values or [fresh(signed=True) for _ in range(math.prod(value.dims))]
            value = np.array(sizes, dtype=object).reshape(value.dims)
        known[attr.name] = attributes.read(attr, value)
    return known


@cache
def _defaults(op: Op) -> dict[str, Any]:
    optional = (attr for attr in op.attrs if not attr.required and not attr.default_from)
    return {attr.name: attributes.read(attr, attr.default) for attr in optional}


def _infer(op: Op, inputs: Sequence[TensorType | None], attrs: Mapping[str, Any]) -> Inferred:
    scope = Scope(op, inputs, attrs)
    for rule in op.rules:
        if rule.holds is not None and scope.holds(rule) is False:
            raise BrokenRule(rule.name, scope.explain(rule))
    shapes = _shapes_by_function(op, inputs, scope) if op.shape_fn else None
    if shapes is None:
        ports = [op.output_port(place, attrs) for place in range(_count_outputs(op, scope))]
        shapes = [None if port.shape is None else scope.shape_of(port) for port in ports]
    types = []
    for place, shape in enumerate(shapes):
        port = op.output_port(place, attrs)
        if not isinstance(shape, TensorType):
            if shape is not None and len(shape) > _MOST_AXES:
                raise BrokenRule("rank_limit", f"it would have {len(shape)}", f"a tensor has at most {_MOST_AXES} axes")
            sizes = None if shape is None else tuple(_settled(size, port.tag) for size in shape)
            shape = TensorType(scope.dtype_of(port), sizes, is_list=port.is_list)
        types.append(shape)
    complete = len(scope.attrs) == len(op.attrs)
    return Inferred(with_values(op, inputs, scope.attrs, types) if complete else tuple(types), scope.attrs)


def _shapes_by_function(op: Op, inputs: Sequence[TensorType | None], scope: Scope) -> list[Any] | None:
    try:
        for attr in op.attrs:
            scope[attr.name]  # raises if only a run can give it
        result = dispatch.shape_fn(op)(*inputs, **scope.attrs)
    except NotKnownYet:
        return None
    except (BrokenRule, Error):
        raise
    except Exception as error:
        raise Error(f"the shape_fn of {op.name} raised {type(error).__name__}: {error}") from error
    shapes = result if isinstance(result, list) else [result]
    is_counted = len(shapes) == len(op.outputs_for(scope.attrs)) or op.outputs[-1].variadic
    if not is_counted or not all(isinstance(shape, tuple | TensorType | None) for shape in shapes):
        wanted = "a tuple of sizes, or a list with one such tuple for each output"
        raise Error(f"the shape_fn of {op.name} must return {wanted}, not {result!r}")
    return shapes


def _count_outputs(op: Op, scope: Scope) -> int:
    ports = op.outputs_for(scope.attrs)
    counter = ports[-1].variadic
    if not counter:
        return len(ports)
    try:
        if not isinstance(counter, str):
            raise NotKnownYet
        return len(ports) - 1 + int(scope.evaluate(counter))
    except NotKnownYet:
        raise BrokenRule("outputs_counted", "it depends on a run", "the number of outputs is known") from None


def _settled(size: Size, tag: str) -> Size:
    """Give a symbol of its own to a size that no shape can express briefly."""
    if isinstance(size, Expression):
        return fresh() if len(size.text) > _LONGEST_SIZE or any(symbol.signed for symbol in size.symbols) else size
    if not isinstance(size, int | np.integer) or size < 0:
        raise BrokenRule(f"{tag}_shape", f"one is {size!r}", f"the sizes of {tag} are whole numbers from 0")
    return int(size)


def _symbols_of(types: Sequence[TensorType | None]) -> frozenset[Symbol]:
    return symbols_of([size for type_ in types if type_ for size in (*(type_.shape or ()), *(type_.values or ()))])


def _report(op: Op, name: str, inputs: Sequence[TensorType | None], broken: BrokenRule) -> RuleError:
    statement = broken.statement or next((rule.statement for rule in op.rules if rule.name == broken.rule), "")
    message = f"{node_title(op.name, name)}: {broken.rule} ({statement}) fails: {broken.detail}"
    given = [f"{op.input_port(place).tag}: {type_}" for place, type_ in enumerate(inputs) if type_ is not None]
    return RuleError(f"{message}\n  {'   '.join(given)}".rstrip(), broken.rule)
