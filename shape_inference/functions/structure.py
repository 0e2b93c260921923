"""Types of a graph's sources and of its control flow."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from opgraph.dtypes import BOOL, name_of
from opgraph.shape_inference.rules import require
from opgraph.shape_inference.sizes import fresh, symbols_of
from opgraph.shape_inference.tensor_type import TensorType


class Typed(Protocol):
    @property
    def type(self) -> TensorType: ...


class Subgraph(Protocol):
    @property
    def inputs(self) -> Sequence[Typed]: ...

    @property
    def outputs(self) -> Sequence[Typed]: ...


def declared(*_: TensorType, type: TensorType) -> TensorType:
    return type


def constant(*, array: Any) -> TensorType:
    return TensorType.of(array, with_values=isinstance(array, np.ndarray))


def parameter(*, array: Any, trainable: bool) -> TensorType:
    return TensorType.of(array)


def untranslated(*_: TensorType, source_op: str, reason: str, types: Sequence[TensorType]) -> list[TensorType]:
    return list(types)


def cond(
    predicate: TensorType, *operands: TensorType, then_branch: Subgraph, else_branch: Subgraph
) -> list[TensorType]:
    then_types, else_types = _types(then_branch.outputs), _types(else_branch.outputs)
    detail = f"one returns {_listing(then_types)}, the other {_listing(else_types)}"
    require("branches_agree", _same_kinds(then_types, else_types), detail)
    return [_seen_from_outside(a.join(b), operands) for a, b in zip(then_types, else_types, strict=True)]


def while_loop(*operands: TensorType, condition: Subgraph, body: Subgraph) -> list[TensorType]:
    verdicts, results = _types(condition.outputs), _types(body.outputs)
    is_scalar = _same_kinds(verdicts, [TensorType(BOOL, ())]) and not verdicts[0].shape
    require("condition_is_scalar", is_scalar, f"it returns {_listing(verdicts)}")
    carried = operands[: len(results)]
    require("body_keeps_types", _same_kinds(carried, results), f"{_listing(carried)} become {_listing(results)}")
    types = []
    for first, taken, returned in zip(carried, _types(body.inputs), results, strict=False):
        # A size that the body hands on unchanged is still the one it started with.
        types.append(first.without_values() if taken.shape is not None and taken == returned else first.join(returned))
    return [_seen_from_outside(type_, operands) for type_ in types]


def _types(values: Sequence[Typed]) -> list[TensorType]:
    return [value.type for value in values]


def _listing(types: Sequence[TensorType]) -> str:
    return f"({', '.join(map(str, types))})"


def _same_kinds(first: Sequence[TensorType], second: Sequence[TensorType]) -> bool:
    return len(first) == len(second) and all(
        a.dtype is None or b.dtype is None or (name_of(a.dtype), a.is_list) == (name_of(b.dtype), b.is_list)
        for a, b in zip(first, second, strict=True)
    )


def _seen_from_outside(type_: TensorType, operands: Sequence[TensorType]) -> TensorType:
    """Hide the sizes that only the subgraph can name."""
    if type_.shape is None:
        return type_
    outer = symbols_of(size for operand in operands for size in (*(operand.shape or ()), *(operand.values or ())))
    shape = tuple(size if symbols_of([size]) <= outer else fresh() for size in type_.shape)
    return TensorType(type_.dtype, shape, is_list=type_.is_list)
