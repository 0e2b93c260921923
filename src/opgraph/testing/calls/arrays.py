"""The values in the arrays of a generated call."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from opgraph.dtypes import BOOL, FLOAT16, FLOATS, PART_OF_COMPLEX, STRING, Array, DType
from opgraph.registry import expressions
from opgraph.registry.domains import NAMED, parse_domain
from opgraph.registry.schema import Port
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.testing.calls.draft import Draft
from opgraph.testing.calls.moves import EVALUATION_ERRORS


class Flavour(NamedTuple):
    """Round values tie with each other and fall on the corners of functions, and smooth ones do neither."""

    kind: Literal["round", "smooth", "extreme"]
    scale: float = 1  # these two move the values as far as their domain and dtype allow
    shift: float = 0
    only: int | None = None  # the one input that they move, if not all


ROUND, SMOOTH, EXTREME = FLAVOURS = Flavour("round"), Flavour("smooth"), Flavour("extreme")

_NOT_FINITE = (math.nan, math.inf, -math.inf)
_AWKWARD = (*_NOT_FINITE, 0.0, -0.0, 1.0, -1.0, 6.0, 1e-6, 30.0, -30.0, 100.0, -100.0)
_STRINGS = np.array([b"", b"a", b"ab\0", "é".encode()], STRING)
UNBOUNDED = (None, "finite", "nonzero", "positive", "nonnegative", "above_one")
_WIDEST_HALF = 2000
_WIDEST_LONG = 4_000_000  # a reference may compute on int64 in float64, which must still hold products


def array_for(draft: Draft, port: Port, type_: TensorType, flavour: Flavour, seed: int) -> tuple[Array, str | None]:
    """Return an array, and an expression that draws the same numbers if there is a short one."""
    dtype, shape, name = type_.dtype, type_.dims, draft.op.domains.get(port.tag)
    assert dtype is not None
    random = np.random.default_rng(seed)
    if dtype == STRING:
        return np.array(random.choice(_STRINGS, math.prod(shape)), STRING).reshape(shape), None
    if dtype in PART_OF_COMPLEX:
        pairs, _ = array_for(draft, port, TensorType(PART_OF_COMPLEX[dtype], (*shape, 2)), flavour, seed)
        return pairs.view(dtype).reshape(shape), None
    domain = NAMED["finite"] if name is None else parse_domain(name)
    try:
        low, high = (float(expressions.evaluate(end, draft)) for end in (domain.low, domain.high))
    except EVALUATION_ERRORS:
        low, high = 0, 1  # the call breaks a rule on which the domain rests
    if _may_move(draft, port, dtype, flavour):
        low, high = _moved(low, high, dtype, flavour)
    if dtype not in FLOATS:
        least, most = (0, 1) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        low, high = min(max(low, least), most), min(high, most + 1)
    step = 1 if dtype not in FLOATS else 0.5 if flavour.kind == "round" else 0
    values: Any
    if not step:
        values, recipe = random.uniform(low, max(low, high), shape), f"uniform({low}, {max(low, high)}, {shape})"
    elif (first := math.ceil(low / step)) < (end := math.ceil(high / step)):
        values, recipe = random.integers(first, end, shape) * step, f"integers({first}, {end}, {shape}) * {step}"
    else:
        values, recipe = np.full(shape, low), f"uniform({low}, {low}, {shape})"
    recipe = f"np.random.default_rng({seed}).{recipe}"
    if domain.skips_zero:
        unit = min(max(-low, high) / 4, 1)
        values = np.where(np.abs(values) < unit / 4, values + unit, values)
        recipe = f"np.where(abs(v := {recipe}) < {unit / 4}, v + {unit}, v)"
    array = np.array(values).astype(dtype)
    if flavour.kind == "extreme" and (extremes := _extremes(draft, port, dtype)):
        places = random.random(shape) < (0.4 if draft.op.elementwise else 1.5 / max(array.size, 3))
        array[places] = random.choice(np.array(extremes).astype(dtype), int(np.sum(places)))
        return array, None
    return array, recipe


def _may_move(draft: Draft, port: Port, dtype: DType, flavour: Flavour) -> bool:
    op, domain = draft.op, draft.op.domains.get(port.tag)
    if dtype not in FLOATS:  # other whole numbers than the data itself may be counts
        return (
            domain is None
            and dtype != BOOL
            and port.type == op.inputs[0].type
            and not op.dynamic
            and flavour.scale >= 1
        )
    is_allowed = domain in UNBOUNDED and (domain != "above_one" or flavour.scale >= 1)
    return is_allowed and not _may_become_integer(draft)


def _moved(low: float, high: float, dtype: DType, flavour: Flavour) -> tuple[float, float]:
    widest = (
        _WIDEST_HALF if dtype == FLOAT16 else _WIDEST_LONG if dtype.kind in "iu" and dtype.itemsize == 8 else math.inf
    )
    scale = min(flavour.scale, widest / high)
    shift = min(abs(flavour.shift), widest if dtype in FLOATS else min(widest, np.iinfo(dtype).max - high))
    if flavour.shift < 0 and low < 0 and dtype.kind != "u":
        shift = -shift
    return low * scale + shift, high * scale + shift


def _may_become_integer(draft: Draft) -> bool:
    return any(output.type in draft.op.attr for output in draft.op.outputs) and draft.op.elementwise


def _extremes(draft: Draft, port: Port, dtype: DType) -> tuple[float, ...]:
    """Return the unusual values for which the op's result is still defined."""
    op, domain = draft.op, draft.op.domains.get(port.tag)
    if not op.elementwise:
        # A weight that is not finite meets padding in some algorithms and not in others.
        return _NOT_FINITE if dtype in FLOATS and domain is None and port is op.inputs[0] else ()
    if dtype in FLOATS:
        is_free = domain is None or (domain in NAMED and domain != "finite")
        return _AWKWARD if is_free and not _may_become_integer(draft) else ()
    # The first whole number that a float of the same width cannot hold.
    return {4: (2**24 + 1,), 8: (2**53 + 1,)}.get(dtype.itemsize, ()) if domain is None else ()
