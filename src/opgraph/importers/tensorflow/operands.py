"""Small pieces of graph that many translations need, whether or not ranks and sizes are known yet."""

from typing import Any

from opgraph import ops
from opgraph.dtypes import INT64, DType
from opgraph.graph.value import Value
from opgraph.importers.tensorflow.translation import Untranslatable


def dtype_of(x: Value) -> DType:
    if x.dtype is None:
        raise Untranslatable(f"the dtype of its input {x.name} is unknown")
    return x.dtype


def is_integer(x: Value) -> bool:
    return dtype_of(x).kind in "iu"


def scalar_like(x: Value, number: Any) -> Value:
    return x.graph.innermost().constant(number, dtype_of(x))


def as_dtype(x: Value, dtype: DType) -> Value:
    return x if x.dtype == dtype else ops.cast(x, dtype)


def as_int64(x: Value) -> Value:
    return as_dtype(x, INT64)


def as_scalar(x: Value) -> Value:
    """Return a tensor that must hold one element, without its axes."""
    return x if x.shape == () else ops.reshape(x, ())


def rank_of(x: Value) -> int | Value:
    return as_scalar(ops.shape_of(ops.shape_of(x))) if x.shape is None else len(x.shape)


def size_of(x: Value, axis: int | Value) -> Value:
    return ops.shape_of(x)[as_scalar(axis) if isinstance(axis, Value) else axis]


def filled_like(x: Value, number: Any) -> Value:
    return ops.broadcast_to(scalar_like(x, number), ops.shape_of(x))
