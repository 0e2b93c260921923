"""Arithmetic, comparisons, bits and special functions."""

import numpy as np

from tensorflow_oracle.drawing import COMPLEX, FLOATS, INTEGERS, MOVABLE, NUMBERS, STRING, WIDE_FLOATS, case

_TAKE_COMPLEX = "Add AddN AddV2 Cos Div DivNoNan Exp Log Mul Neg Pow RealDiv Reciprocal Sign Sin Sqrt Square Sub"


def _numbers(d):
    return NUMBERS + COMPLEX * 2 * (d.op in _TAKE_COMPLEX.split()) + (STRING,) * 3 * (d.op == "Add")


@case("Abs", "Neg", "Sign", "Square", "Round", "Rint", "Floor", "Ceil", "Reciprocal", "Inv", "Sqrt", "Rsqrt")
@case("Exp", "Expm1", "Log", "Log1p", "Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh")
@case("Asinh", "Acosh", "Atanh", "Erf", "Erfc", "IsNan", "IsInf", "IsFinite", "Invert", "PopulationCount")
def unary(d):
    # TensorFlow never writes a Round of integers, and its kernel for them returns zeros.
    dtype = d.choice(FLOATS if d.op == "Round" else _numbers(d))
    # Its float64 kernel gives NaN for the error function of an infinity.
    return d.call(d.array(d.shape(), dtype, special=(d.op, dtype.name) != ("Erf", "float64")))


@case("Add", "AddV2", "Sub", "Mul", "Maximum", "Minimum", "SquaredDifference", "Atan2", "NextAfter")
@case("Div", "RealDiv", "FloorDiv", "TruncateDiv", "Mod", "FloorMod", "TruncateMod")
@case("DivNoNan", "MulNoNan", "Xdivy", "Xlogy", "Xlog1py", "Less", "LessEqual", "Greater", "GreaterEqual")
@case("BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift")
def binary(d):
    dtype, shapes = d.choice(_numbers(d)), [d.shape(), d.shape()] if d.chance(0.1) else d.broadcasting()
    return d.call(*(d.array(shape, dtype, special=True) for shape in shapes))


@case("Pow")
def power(d):
    dtype = d.choice(_numbers(d))
    x, y = (d.array(shape, dtype, special=dtype in FLOATS) for shape in d.broadcasting())
    return d.call(x, np.abs(y).astype(dtype) if d.chance(0.7) else y)


@case("Equal", "NotEqual")
def equality(d):
    dtype = d.choice(MOVABLE)
    shapes = [d.shape(), d.shape()] if dtype not in COMPLEX and d.chance(0.3) else d.broadcasting()
    return d.call(*(d.array(shape, dtype, special=True) for shape in shapes), incompatible_shape_error=d.flag())


@case("ApproximateEqual")
def approximately_equal(d):
    dtype, shape = d.choice(NUMBERS), d.shape()
    return d.call(d.array(shape, dtype), d.array(shape, dtype), tolerance=d.choice([None, 1.5, 2.0]))


@case("LogicalAnd", "LogicalOr", "LogicalNot")
def logical(d):
    return d.call(*(d.array(shape, bool) for shape in d.broadcasting(1 if d.op == "LogicalNot" else 2)))


@case("AddN")
def add_all(d):
    dtype, shape = d.choice(_numbers(d)), d.shape()
    return d.call(*(d.array(shape, dtype) for _ in range(d.int(1, 4))))


@case("SqrtGrad", "RsqrtGrad", "ReciprocalGrad", "InvGrad")
def gradient(d):
    dtype, shape = d.choice(FLOATS), d.shape()
    y, dy = d.array(shape, dtype, special=True), d.array(shape, dtype)
    return d.call(*(np.where(d.array(shape, bool), x, np.zeros_like(x)) for x in (y, dy)))


@case("ClipByValue")
def clip(d):
    dtype, shape = d.choice(NUMBERS), d.shape()
    return d.call(d.array(shape, dtype, special=True), *(d.array(d.choice([(), shape]), dtype) for _ in range(2)))


@case("Select")
def select(d):
    dtype, shape = d.choice(MOVABLE), d.shape()
    condition = d.array(d.choice([(), shape[:1], shape]), bool)
    return d.call(condition, d.array(shape, dtype, special=True), d.array(shape, dtype))


@case("SelectV2")
def select_broadcasting(d):
    dtype, (first, *others) = d.choice(MOVABLE), d.broadcasting(3)
    return d.call(d.array(first, bool), *(d.array(shape, dtype, special=True) for shape in others))


@case("Cast")
def cast(d):
    source, target = d.choice(MOVABLE), d.choice(MOVABLE)
    # C++ leaves open what becomes of a float that the integer type cannot hold.
    is_bounded = source in FLOATS and target in INTEGERS
    x = d.array(d.shape(), source, special=not is_bounded)
    return d.call(
        np.abs(x) if is_bounded and target.kind == "u" else x,
        DstT=target,
        Truncate=None if {source, target} & {*COMPLEX} else d.flag(),
    )


def _bytes(call, results):
    return [np.frombuffer(results[0].tobytes(), "uint8"), np.zeros_like(results[0])]


@case("Bitcast", canonical=_bytes)
def bitcast(d):
    source, target = d.choice(NUMBERS), d.choice(NUMBERS)
    parts = [target.itemsize // source.itemsize] if target.itemsize > source.itemsize and d.chance(0.9) else []
    return d.call(d.array((*d.shape(), *parts), source), type=target)


@case("Lgamma", "Digamma", "Dawsn", "Expint", "FresnelCos", "FresnelSin", "Spence")
@case(*(f"Bessel{name}" for name in ("I0", "I1", "J0", "J1", "K0", "K1", "Y0", "Y1", "I0e", "I1e", "K0e", "K1e")))
def special_function(d):
    # TensorFlow's exponential integral of infinity is NaN.
    x = d.array(d.shape(), d.choice(WIDE_FLOATS), special=d.op != "Expint")
    # At this pole TensorFlow gives NaN in float32, and minus infinity in float64.
    return d.call(x + (x == 0) if d.op == "BesselY1" else x)


@case("Erfinv", "Ndtri")
def quantile(d):
    return d.call(np.round(d.uniform(d.shape(), d.choice(WIDE_FLOATS), -1.1, 1.1), d.int(1, 2)))


@case("Igamma", "Igammac", "Zeta", "Polygamma")
def special_function_of_two(d):
    dtype = d.choice(WIDE_FLOATS)
    x, y = (np.round(d.uniform(shape, dtype, -1, 6), d.int(0, 2)) for shape in d.broadcasting())
    return d.call(np.abs(np.round(x)) if d.op == "Polygamma" else x, y)


@case("Betainc")
def incomplete_beta(d):
    dtype, shape = d.choice(WIDE_FLOATS), d.shape()
    return d.call(*(np.round(d.uniform(d.choice([(), shape]), dtype, -0.2, high), 1) for high in (5, 5, 1.2)))
