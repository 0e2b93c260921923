"""A session gives what the reference kernel gives, on every device, and leaves its feeds alone."""

from functools import partial

import numpy as np

from opgraph.dtypes import FLOAT32, FLOAT64, FLOATS
from opgraph.registry.schema import Op
from opgraph.testing.calls.call import Call
from opgraph.testing.comparison import TOLERANCES, difference
from opgraph.testing.properties import Fault, NothingToCheck
from opgraph.testing.properties.shapes import inferred
from opgraph.testing.rounding import HALVES, Rounding, is_demanding, least_scale, numbers_of
from opgraph.testing.running import run_definition, run_in_session, snapshot

_SMALL = 2000  # elements


def has_own_kernel(op: Op, device: str) -> bool:
    return device != "reference" and op.kernels.get(device, "reference") != "reference"


def has_second_statement(op: Op, device: str) -> bool:
    """Whether a session on the device computes the op otherwise than its definition does."""
    if has_own_kernel(op, device):
        return True
    return op.expand is not None and (device != "reference" or "reference" in op.kernels)


def device_agrees(call: Call, device: str) -> set[str]:
    """Return the kernels that ran."""
    op, random, kernels = call.op, call.random(), set[str]()
    expands = op.expand is not None and not has_own_kernel(op, device)
    if expands and any(type_ and type_.dtype in HALVES for type_ in call.types) and is_demanding(call):
        raise NothingToCheck  # each part of an expansion rounds its result to half precision
    attrs, before = inferred(call).attrs, snapshot(call)
    try:
        expected = run_definition(call, attrs)
    except Exception:
        if is_demanding(call):
            raise NothingToCheck from None
        raise
    has_narrow_input = any(type_ and type_.dtype in FLOATS and type_.dtype != FLOAT64 for type_ in call.types)
    # Kernels pack constant weights ahead, and take other paths for them.
    weights = [place for place, value in enumerate(call.values) if place and value is not None]
    runs: list[tuple[list[int], int | None]] = [([], None), (weights, None)] if weights else [([], None)]
    if weights and device == "cpu" and op.file is None and call.size > _SMALL:
        runs.append((weights, 1))  # the count of threads sways the choice of a method, and the cores must not
    for constant, threads in runs:
        optimize = bool(constant) or random.random() < 0.5
        results, ran = run_in_session(call, constant, device=device, optimize=optimize, threads=threads)
        kernels |= ran
        how = f"on {device} with optimize={optimize}{', threads=1' if threads else ''}"
        how += " and every input but the first constant" if constant else ""
        if snapshot(call) != before:
            raise Fault(f"{how}, a kernel changes its input")
        for place, (got, wanted) in enumerate(zip(results, expected, strict=True)):
            tag = op.output_port(place, attrs).tag
            if any(value is not None and np.may_share_memory(got, value) for value in call.inputs):
                raise Fault(f"{how}, {tag} shares memory with an input")
            if op.effect:  # it may be random
                got, wanted = np.zeros_like(got), np.zeros_like(wanted)
            tolerance = TOLERANCES[FLOAT32] if has_narrow_input and wanted.dtype == FLOAT64 else None
            least = least_scale(call, wanted)
            compare = partial(difference, got, wanted, tolerance, each_alone=op.elementwise, least=least)
            found = compare()
            if found and (got.dtype, got.shape) == (wanted.dtype, wanted.shape):
                found = compare(slack=Rounding(call, expected).slack(place, got))
            if found:
                raise Fault(f"{how}, {tag} is {found}. It ran {', '.join(sorted(ran)) or 'no step'}{range_of(call)}")
    return kernels


def range_of(call: Call) -> str:
    """Mention the values of a call, if they are not the ordinary ones."""
    arrays = [array.astype(FLOAT64) for array in numbers_of(call) if array.dtype in FLOATS or array is call.values[0]]
    low, high = min((array.min() for array in arrays), default=1), max((array.max() for array in arrays), default=1)
    return (
        ""
        if 0.01 < max(-low, high) <= 5 or not np.isfinite(high - low)
        else f", on values from {low:.6g} to {high:.6g}"
    )
