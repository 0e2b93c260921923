"""Ops that work on each element by itself, in whatever order their operands' axes are."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from opgraph.dtypes import BOOL, FLOAT64, DType
from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.tensor import Tensor, inverse
from opgraph.exporters.onnx.translator import Translator
from opgraph.shape_inference.tensor_type import TensorType


def common_order(*operands: Tensor) -> tuple[int, ...] | None:
    """Return the order in which to combine tensors: that of the largest among those that a layer has moved."""
    if any(x.type.shape is None for x in operands):
        return operands[0].order if len(operands) == 1 else None
    rank = max(x.rank for x in operands)
    varying = [x for x in operands if x.array is None]
    spans = [sum(size != 1 for size in x.shape) for x in varying]
    widest = [x for x, span in zip(varying, spans, strict=True) if span == max(spans) and x.rank == rank]
    return next((x.order for x in widest if x.order is not None), None)


def pointwise(op_type: str, t: Translator, *operands: Tensor, **attrs: Any) -> Tensor:
    if (order := common_order(*operands)) is None:
        return t.node(op_type, *operands, **attrs)[0]

    def aligned(x: Tensor) -> Tensor:
        if x.rank < len(order) and all(size == 1 for size in x.shape):
            return x
        return t.expand_dims(x, axis=range(len(order) - x.rank)).transposed(order)

    return t.node(op_type, *map(aligned, operands), **attrs)[0].transposed(inverse(order))


_SAME_NAME = "abs sign reciprocal sqrt exp log sin cos asin acos atan sinh cosh tanh asinh acosh atanh erf"
_ONE_NODE = {
    **{op: op.title() for op in f"{_SAME_NAME} floor ceil round sigmoid add equal less greater".split()},
    "negative": "Neg",
    "is_nan": "IsNaN",
    "is_inf": "IsInf",
    "logical_not": "Not",
    "logical_and": "And",
    "logical_or": "Or",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "power": "Pow",
    "maximum": "Max",
    "minimum": "Min",
    "less_equal": "LessOrEqual",
    "greater_equal": "GreaterOrEqual",
}
for _op, _op_type in _ONE_NODE.items():
    maps(_op, to=_op_type)(partial(pointwise, _op_type))

_FORMULAS: dict[str, tuple[str, Callable[..., Tensor]]] = {
    "square": ("Mul", lambda t, x: x * x),
    "rsqrt": ("Sqrt, Reciprocal", lambda t, x: t.reciprocal(t.sqrt(x))),
    "erfc": ("Erf, Sub", lambda t, x: 1 - t.erf(x)),
    "swish": ("Sigmoid, Mul", lambda t, x: x * t.sigmoid(x)),
    "is_finite": ("Abs, Less", lambda t, x: t.abs(x) < math.inf),
    "not_equal": ("Equal, Not", lambda t, x, y: t.logical_not(t.equal(x, y))),
}
for _op, (_nodes, _formula) in _FORMULAS.items():
    maps(_op, to=_nodes)(_formula)


@maps("cast", to="Cast", widens=False)
def cast(t: Translator, x: Tensor, *, dtype: DType) -> Tensor:
    return t.converted(x, dtype)


@maps("where", to="Where")
def where(t: Translator, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    if x.dtype == BOOL:  # runtimes lack that kernel
        return (condition & x) | (t.logical_not(condition) & y)
    return pointwise("Where", t, condition, x, y)


@maps("relu", to="Relu")
def relu(t: Translator, x: Tensor) -> Tensor:
    return t.maximum(x, 0) if x.dtype.kind in "iu" else pointwise("Relu", t, x)


@maps("clip", to="Clip")
def clip(t: Translator, x: Tensor, *, low: float, high: float) -> Tensor:
    return x.restored(t.Clip(x.stored, low, high))


# ONNX's attributes, and the constants in its formulas, are float32, and runtimes lack these nodes for float64.


@maps("leaky_relu", to="LeakyRelu")
def leaky_relu(t: Translator, x: Tensor, *, alpha: float) -> Tensor:
    return t.prelu(x, alpha) if x.dtype == FLOAT64 else pointwise("LeakyRelu", t, x, alpha=alpha)


@maps("elu", to="Elu")
def elu(t: Translator, x: Tensor, *, alpha: float) -> Tensor:
    return t.where(x > 0, x, alpha * t.expm1(x)) if x.dtype == FLOAT64 else pointwise("Elu", t, x, alpha=alpha)


@maps("prelu", to="PRelu")
def prelu(t: Translator, x: Tensor, y: Tensor) -> Tensor:
    only_slope_stretches = x.type.shape is not None and x.shape == t.expected[0].shape
    return pointwise("PRelu", t, x, y) if only_slope_stretches and x.dtype != FLOAT64 else t.where(x > 0, x, x * y)


@maps("gelu", to="Gelu")
def gelu(t: Translator, x: Tensor, *, approximate: bool) -> Tensor | None:
    return None if x.dtype == FLOAT64 else pointwise("Gelu", t, x, approximate="tanh" if approximate else None)


@maps("tan", to="Tan")
def tan(t: Translator, x: Tensor) -> Tensor:
    return t.sin(x) / t.cos(x) if x.dtype == FLOAT64 else pointwise("Tan", t, x)


@maps("hard_swish", to="HardSwish")
def hard_swish(t: Translator, x: Tensor) -> Tensor:
    return x * (t.clip(x + 3, low=0, high=6) / 6) if x.dtype == FLOAT64 else pointwise("HardSwish", t, x)


@maps("softplus", to="Softplus")
def softplus(t: Translator, x: Tensor) -> Tensor:
    return t.relu(x) + t.log1p(t.exp(-t.abs(x))) if x.dtype == FLOAT64 else pointwise("Softplus", t, x)


@maps("expm1", to="Exp, and Tanh near zero")
def expm1(t: Translator, x: Tensor) -> Tensor:
    half = t.tanh(x * 0.5)
    return t.where(t.abs(x) < 0.5, 2 * half / (1 - half), t.exp(x) - 1)


@maps("log1p", to="Log, corrected near zero")
def log1p(t: Translator, x: Tensor) -> Tensor:
    """The quotient undoes the rounding of 1 + x."""
    rounded = t.maximum(x + 1, -1)  # the maximum keeps a runtime from cancelling the two ones
    logarithm = t.log(rounded)
    return t.where(t.equal(rounded, 1), x, t.where(t.abs(x) < 0.5, logarithm * (x / (rounded - 1)), logarithm))


@maps("atan2", to="Atan, Where")
def atan2(t: Translator, x: Tensor, y: Tensor) -> Tensor:
    def is_negative(number: Tensor) -> Tensor:
        return (number < 0) | (1 / number < 0)  # the second for -0

    rise, run = t.abs(x), t.abs(y)
    angle = t.where(t.equal(rise, 0), rise * run * 0, t.atan(t.where(t.equal(rise, run), 1.0, rise / run)))
    angle = t.where(is_negative(y), math.pi - angle, angle)
    return t.where(is_negative(x), -angle, angle)


@maps("floor_divide", to="Div, Floor or Mod")
def floor_divide(t: Translator, x: Tensor, y: Tensor) -> Tensor:
    if x.dtype.kind == "f":
        return t.floor(x / y)
    quotient = pointwise("Div", t, x, y)  # rounded towards zero
    if x.dtype.kind == "u":
        return quotient
    quotient = t.sizes.typed(quotient, TensorType(x.dtype, t.expected[0].shape))
    return quotient - t.cast(t.not_equal(t.mod(x, y), x - quotient * y), dtype=x.dtype)


@maps("mod", to="Mod")
def mod(t: Translator, x: Tensor, y: Tensor) -> Tensor:
    if x.dtype.kind != "f":
        return pointwise("Mod", t, x, y)
    type_ = t.expected[0]
    rest = t.sizes.typed(pointwise("Mod", t, x, y, fmod=1), replace(type_, dtype=x.dtype))  # with the sign of x
    return t.where(t.sign(rest) * t.sign(y) < 0, rest + y, rest)
