"""Each elementwise op as a C++ expression.

{0}, {1} and {2} are its inputs and {T} is the type of the first. Attributes go by name.
Results must match the reference kernels on NaN, infinities and the sign of zero too.
"""

_SAME_NAME = (
    *("sqrt", "exp", "expm1", "log", "log1p", "erf", "erfc", "floor", "ceil", "sigmoid"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)

FORMULAS: dict[str, str] = {name: f"{name}({{0}})" for name in _SAME_NAME} | {
    "abs": "magnitude({0})",
    "negative": "-wrapping({0})",
    "sign": "{0} > 0 ? {T}(1) : {0} == 0 ? {T}(0) : {0} == {0} ? {T}(-1) : {0}",
    "square": "wrapping({0}) * wrapping({0})",
    "reciprocal": "1 / {0}",
    "rsqrt": "1 / sqrt({0})",
    "round": "rint({0})",
    "relu": "maximum({0}, {T}(0))",
    "clip": "minimum(maximum({0}, {low}), {high})",
    "leaky_relu": "{0} > 0 ? {0} : {alpha} * {0}",
    "elu": "{0} > 0 ? {0} : {alpha} * expm1({0})",
    "softplus": "maximum({0}, {T}(0)) + log1p(exp(-fabs({0})))",
    "swish": "{0} * sigmoid({0})",
    "hard_swish": "{0} * (minimum(maximum({0} + 3, {T}(0)), {T}(6)) / 6)",
    "gelu": "gelu({0}, {approximate})",
    "cast": "convert<{dtype}>({0})",
    "is_nan": "isnan({0})",
    "is_inf": "isinf({0})",
    "is_finite": "isfinite({0})",
    "logical_not": "!{0}",
    "add": "wrapping({0}) + wrapping({1})",
    "subtract": "wrapping({0}) - wrapping({1})",
    "multiply": "wrapping({0}) * wrapping({1})",
    "divide": "{0} / {1}",
    "floor_divide": "divide_down({0}, {1}, fault).quotient",
    "mod": "divide_down({0}, {1}, fault).remainder",
    "power": "power({0}, {1}, fault)",
    "maximum": "maximum({0}, {1})",
    "minimum": "minimum({0}, {1})",
    "prelu": "{0} > 0 ? {0} : {0} * {1}",
    "atan2": "atan2({0}, {1})",
    "bitwise_and": "{0} & {1}",
    "bitwise_or": "{0} | {1}",
    "bitwise_xor": "{0} ^ {1}",
    "shift_left": "uint64({0}) << places({1})",
    "shift_right": "{0} >> places({1})",
    "equal": "{0} == {1}",
    "not_equal": "{0} != {1}",
    "less": "{0} < {1}",
    "less_equal": "{0} <= {1}",
    "greater": "{0} > {1}",
    "greater_equal": "{0} >= {1}",
    "logical_and": "{0} && {1}",
    "logical_or": "{0} || {1}",
    "where": "{0} ? {1} : {2}",
}

# What it means when one of these sets `fault`, which they do for integers alone.
INTEGER_FAULTS = {
    "floor_divide": "integer division by zero",
    "mod": "integer division by zero",
    "power": "an integer cannot be raised to a negative power",
}
