"""Carries the values of small integer tensors through a graph, so that a reshape keeps `N`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opgraph.errors import Error
from opgraph.registry import dispatch
from opgraph.registry.schema import Op
from opgraph.shape_inference.sizes import Expression, fresh
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import NotKnownYet

_LONGEST_VALUE = 200  # characters


def with_values(
    op: Op, inputs: Sequence[TensorType | None], attrs: Mapping[str, Any], types: Sequence[TensorType]
) -> tuple[TensorType, ...]:
    """Add values to the types of a call's results, by running its `values` function on arrays of sizes."""
    if op.values is None or not all(type_.can_track_values for type_ in types):
        return tuple(types)
    arguments = [None if type_ is None else _as_argument(type_) for type_ in inputs]
    if op.values == "reference" and any(isinstance(argument, TensorType) for argument in arguments):
        return tuple(types)
    try:
        results = dispatch.values_fn(op)(*arguments, **attrs)
    except (NotKnownYet, Error, ArithmeticError, IndexError, TypeError):
        return tuple(types)  # if it is a real fault, the run reports it
    results = results if isinstance(results, tuple | list) else [results]
    return tuple(_holding(type_, result) for type_, result in zip(types, results, strict=True))


def _as_argument(type_: TensorType) -> Any:
    if not type_.can_track_values:
        return type_
    values = type_.values or [fresh(signed=True) for _ in range(math.prod(type_.dims))]
    # Python's integers do not wrap, so `_holding` can see an overflow.
    return np.array(values, dtype=object).reshape(type_.dims)


def _holding(type_: TensorType, result: Any) -> TensorType:
    assert type_.dtype is not None
    limits = np.iinfo(type_.dtype)
    values = np.asarray(result, dtype=object).ravel().tolist()
    for value in values:
        if len(value.text) > _LONGEST_VALUE if isinstance(value, Expression) else not limits.min <= value <= limits.max:
            return type_
    return replace(type_, values=tuple(value if isinstance(value, Expression) else int(value) for value in values))
