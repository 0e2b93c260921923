"""Rewrites that find a maximum or a minimum ahead of a monotonic function.

Values that the function would make equal then keep their order, and those outside its domain need give no NaN.
"""

from opgraph.graph.value import Value
from opgraph.importers.grappler.view import Call, View

_RECTIFIERS = {"Relu", "Relu6"}
_INCREASING = {
    *("Acosh", "Asin", "Asinh", "Atan", "Atanh", "Ceil", "Elu", "Erf", "Exp", "Expm1", "Floor", "Log", "Log1p"),
    *("Rint", "Selu", "Sigmoid", "Sign", "Sinh", "Softplus", "Softsign", "Sqrt", "Tanh", *_RECTIFIERS),
}
_DECREASING = {"Acos", "Erfc", "Neg", "Rsqrt"}
_FUSED_WITH_RECTIFIERS = ("BiasAdd", "BiasAddV1", "FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
_OPPOSITES = {"Max": ("Min", "reduce_min"), "Min": ("Max", "reduce_max")}
_MOST_FUNCTIONS = 16  # or a chain of maxima and functions would take quadratic time


def position_ahead(view: View, search: Call) -> Value | None:
    x, functions = _peeled(view, search, _INCREASING | _DECREASING)
    if not functions:
        return None
    if _reverses_order(functions):
        x = view.add(functions[0], "Neg", "negative", x)
    return view.repeat(search, {search.inputs[0]: x})


def reduction_ahead(view: View, reduction: Call) -> Value | None:
    x, functions = _peeled(view, reduction, _INCREASING | _DECREASING)
    if not functions:
        return None
    if _reverses_order(functions):
        y = view.add(reduction, *_OPPOSITES[reduction.op], x, **reduction.parts[-1].attrs)
    else:
        y = view.repeat(reduction, {reduction.inputs[0]: x})
    return _applied(view, functions, y)


def pooling_ahead(view: View, pooling: Call) -> Value | None:
    """A rectifier gives the same on either side, and before the pooling it fuses into a convolution."""
    x, functions = _peeled(view, pooling, _INCREASING - _RECTIFIERS)
    return _applied(view, functions, view.repeat(pooling, {pooling.inputs[0]: x})) if functions else None


def _peeled(view: View, reader: Call, ops: set[str]) -> tuple[Value, list[Call]]:
    """Return the start of the chain of these functions that leads to a reader, and the functions, last first."""
    x, functions = reader.inputs[0], list[Call]()
    while not view.is_fetched(reader) and len(functions) < _MOST_FUNCTIONS:
        concat = view.producer(x, ["Concat", "ConcatV2"], unshared=True)
        pieces = [value for value in concat.parts[-1].inputs if value is not None] if concat else [x]
        calls = [call for piece in pieces if (call := _function(view, piece, ops))]
        if len(calls) < len(pieces) or len({call.op for call in calls}) != 1:
            break
        functions.append(calls[0])
        sources = {piece: call.inputs[0] for piece, call in zip(pieces, calls, strict=True)}
        x = view.repeat(concat, sources) if concat else sources[x]
    return x, functions


def _function(view: View, value: Value, ops: set[str]) -> Call | None:
    call = view.producer(value, ops, unshared=True)
    if call and call.op in _RECTIFIERS and view.producer(call.inputs[0], _FUSED_WITH_RECTIFIERS):
        return None
    return call


def _reverses_order(functions: list[Call]) -> bool:
    return sum(function.op in _DECREASING for function in functions) % 2 == 1


def _applied(view: View, functions: list[Call], y: Value) -> Value:
    for function in reversed(functions):
        y = view.repeat(function, {function.inputs[0]: y})
    return y
