"""Ops that work on each element by itself."""

import math
from collections.abc import Callable

import numpy as np

from opgraph.dtypes import Array, DType
from opgraph.errors import Error
from opgraph.kernels.reference.precision import widen, widened

abs, negative, sign, square, sqrt = map(widened, (np.abs, np.negative, np.sign, np.square, np.sqrt))
exp, expm1, log, log1p, reciprocal = map(widened, (np.exp, np.expm1, np.log, np.log1p, np.reciprocal))
sin, cos, tan, asin, acos, atan = map(widened, (np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan))
sinh, cosh, tanh, asinh, acosh, atanh = map(widened, (np.sinh, np.cosh, np.tanh, np.arcsinh, np.arccosh, np.arctanh))
floor, ceil, round = map(widened, (np.floor, np.ceil, np.rint))
add, subtract, multiply, divide = map(widened, (np.add, np.subtract, np.multiply, np.divide))
maximum, minimum = map(widened, (np.maximum, np.minimum))

logical_not, logical_and, logical_or, where = np.logical_not, np.logical_and, np.logical_or, np.where


def _test(function: np.ufunc) -> Callable[..., Array]:
    return lambda *inputs: function(*map(widen, inputs))


is_nan, is_inf, is_finite, equal, not_equal = map(_test, (np.isnan, np.isinf, np.isfinite, np.equal, np.not_equal))
less, less_equal, greater, greater_equal = map(_test, (np.less, np.less_equal, np.greater, np.greater_equal))

erf, erfc = (widened(np.vectorize(function, otypes=[np.float64])) for function in (math.erf, math.erfc))


def cast(x: Array, *, dtype: DType) -> Array:
    return widen(x).astype(dtype)


@widened
def rsqrt(x: Array) -> Array:
    return 1 / np.sqrt(x)


@widened
def relu(x: Array) -> Array:
    return np.maximum(x, 0)


@widened
def clip(x: Array, *, low: float, high: float) -> Array:
    if not low <= high:
        raise Error(f"no value lies between {low} and {high}")
    return np.minimum(np.maximum(x, low), high)


@widened
def leaky_relu(x: Array, *, alpha: float) -> Array:
    return np.where(x > 0, x, alpha * x)


@widened
def prelu(x: Array, y: Array) -> Array:
    return np.where(x > 0, x, x * y)


@widened
def elu(x: Array, *, alpha: float) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(x))


@widened
def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


@widened
def softplus(x: Array) -> Array:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


@widened
def swish(x: Array) -> Array:
    return x * sigmoid(x)


@widened
def hard_swish(x: Array) -> Array:
    return x * (clip(x + 3, low=0, high=6) / 6)


@widened
def gelu(x: Array, *, approximate: bool) -> Array:
    if approximate:
        return x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x))
    return np.asarray(x * erfc(x * -math.sqrt(0.5)) / 2)


@widened
def gelu_slope(x: Array) -> Array:
    return np.asarray(erfc(x * -math.sqrt(0.5)) / 2 + x * np.exp(-0.5 * x * x) / math.sqrt(2 * math.pi))


def _refuse_zero_divisor(x: Array, y: Array) -> None:
    if y.dtype.kind in "iu" and x.size and not y.all():
        raise Error("integer division by zero")


@widened
def floor_divide(x: Array, y: Array) -> Array:
    _refuse_zero_divisor(x, y)
    # NumPy's own corrects the rounding of the quotient, so that 1.0 // 0.1 is 9; TensorFlow's gives 10.
    return np.floor(x / y) if x.dtype.kind == "f" else x // y


@widened
def mod(x: Array, y: Array) -> Array:
    _refuse_zero_divisor(x, y)
    return x % y


@widened
def power(x: Array, y: Array) -> Array:
    if y.dtype.kind == "i" and x.size and (y < 0).any():
        raise Error("an integer cannot be raised to a negative power")
    return np.power(x, y)
