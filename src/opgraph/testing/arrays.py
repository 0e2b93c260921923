"""The values in the arrays of a generated call."""

import math
from typing import Any

import numpy as np

from opgraph.dtypes import BOOL, FLOATS, PART_OF_COMPLEX, STRING, Array, DType
from opgraph.registry import expressions
from opgraph.registry.domains import NAMED, parse_domain
from opgraph.registry.schema import Port
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.testing.draft import Draft
from opgraph.testing.moves import EVALUATION_ERRORS

# "round" values tie with each other and fall on the corners of functions, and "smooth" ones do neither.
FLAVOURS = ("round", "smooth", "extreme")

_NOT_FINITE = (math.nan, math.inf, -math.inf)
_AWKWARD = (*_NOT_FINITE, 0.0, -0.0, 1.0, -1.0, 6.0, 1e-6, 30.0, -30.0, 100.0, -100.0)
_STRINGS = np.array([b"", b"a", b"ab\0", "é".encode()], STRING)


def array_for(draft: Draft, port: Port, type_: TensorType, flavour: str, random: np.random.Generator) -> Array:
    dtype, shape, domain_name = type_.dtype, type_.dims, draft.op.domains.get(port.tag)
    assert dtype is not None
    if dtype == STRING:
        return np.array(random.choice(_STRINGS, math.prod(shape)), STRING).reshape(shape)
    if dtype in PART_OF_COMPLEX:
        pairs = array_for(draft, port, TensorType(PART_OF_COMPLEX[dtype], (*shape, 2)), flavour, random)
        return pairs.view(dtype).reshape(shape)
    domain = NAMED["finite"] if domain_name is None else parse_domain(domain_name)
    try:
        low, high = (float(expressions.evaluate(end, draft)) for end in (domain.low, domain.high))
    except EVALUATION_ERRORS:
        low, high = 0, 1  # the call breaks a rule on which the domain rests
    if dtype not in FLOATS:
        low, high = max(low, 0) if dtype.kind in "bu" else low, min(high, 2) if dtype == BOOL else high
        values = _on_grid(low, high, 1, shape, random)
    elif flavour == "round":
        values = _on_grid(low, high, 0.5, shape, random)
    else:
        values = random.uniform(low, max(low, high), shape)
    if domain.skips_zero:
        values = np.where(np.abs(values) < 0.25, values + 1, values)
    array = np.array(values).astype(dtype)
    if flavour == "extreme" and (extremes := _extremes(draft, port, dtype)):
        places = random.random(shape) < (0.4 if draft.op.elementwise else 1.5 / max(array.size, 3))
        array[places] = random.choice(np.array(extremes).astype(dtype), int(np.sum(places)))
    return array


def _on_grid(low: float, high: float, step: float, shape: tuple[int, ...], random: np.random.Generator) -> Any:
    first, end = math.ceil(low / step), math.ceil(high / step)
    return random.integers(first, end, shape) * step if first < end else np.full(shape, low)


def _extremes(draft: Draft, port: Port, dtype: DType) -> tuple[float, ...]:
    """Return the unusual values for which the op's result is still defined."""
    op, domain = draft.op, draft.op.domains.get(port.tag)
    if not op.elementwise:
        # A weight that is not finite meets padding in some algorithms and not in others.
        return _NOT_FINITE * (dtype in FLOATS and domain is None and port is op.inputs[0])
    if dtype in FLOATS:
        may_become_integer = any(output.type in op.attr for output in op.outputs)
        return _AWKWARD * (not may_become_integer and (domain is None or domain in NAMED) and domain != "finite")
    # The first whole number that a float of the same width cannot hold.
    return {4: (2**24 + 1,), 8: (2**53 + 1,)}.get(dtype.itemsize, ()) * (domain is None)
