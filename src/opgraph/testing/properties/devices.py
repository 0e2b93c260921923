"""A session gives what the reference kernel gives, on every device, and leaves its feeds alone."""

import numpy as np

from opgraph.dtypes import FLOAT32, FLOAT64, FLOATS
from opgraph.testing.call import Call
from opgraph.testing.comparison import TOLERANCES, difference
from opgraph.testing.properties import Fault
from opgraph.testing.properties.shapes import inferred
from opgraph.testing.running import run_definition, run_in_session, snapshot


def device_agrees(call: Call, device: str) -> None:
    op, random = call.op, call.random()
    expected, before = run_definition(call, inferred(call).attrs), snapshot(call)
    has_narrow_input = any(type_ and type_.dtype in FLOATS and type_.dtype != FLOAT64 for type_ in call.types)
    # Kernels pack constant weights ahead, and take other paths for them.
    weights = [place for place, value in enumerate(call.values) if place and value is not None]
    for constant in ([], weights) if weights else ([],):
        optimize = bool(constant) or random.random() < 0.5
        results = run_in_session(call, constant, device=device, optimize=optimize)
        how = f"on {device} with optimize={optimize}{' and every input but the first constant' * bool(constant)}"
        if snapshot(call) != before:
            raise Fault(f"{how}, a kernel changes its input")
        for place, (got, wanted) in enumerate(zip(results, expected, strict=True)):
            tag = op.output_port(place).tag
            if any(value is not None and np.shares_memory(got, value) for value in call.inputs):
                raise Fault(f"{how}, {tag} shares memory with an input")
            if op.effect:  # it may be random
                got, wanted = np.zeros_like(got), np.zeros_like(wanted)
            tolerance = TOLERANCES[FLOAT32] if has_narrow_input and wanted.dtype == FLOAT64 else None
            if found := difference(got, wanted, tolerance, each_alone=op.elementwise):
                raise Fault(f"{how}, {tag} is {found}")
