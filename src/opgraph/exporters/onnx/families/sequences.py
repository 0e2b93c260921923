"""Ops that run along an axis."""

import math
from collections.abc import Callable
from typing import Any

from opgraph.dtypes import FLOAT16, FLOAT32
from opgraph.exporters.onnx.families.control_flow import branch
from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.tensor import Tensor, inverse
from opgraph.exporters.onnx.translator import Translator
from opgraph.shape_inference.sizes import Size
from opgraph.shape_inference.tensor_type import TensorType


@maps("progression", to="Range")
def progression(t: Translator, start: Tensor, step: Tensor, *, count: Size) -> Tensor:
    places = t.converted(t.Range(t.constant(0), count, 1), FLOAT32 if start.dtype == FLOAT16 else start.dtype)
    if step.array != 1:
        places = places * t.converted(step, places.dtype)
    return places if start.array == 0 else places + t.converted(start, places.dtype)


@maps("cumsum", to="CumSum")
def cumsum(t: Translator, x: Tensor, *, axis: Size, exclusive: bool, reverse: bool) -> Tensor:
    attrs = {"exclusive": int(exclusive), "reverse": int(reverse)}
    return (
        x.restored(t.CumSum(x.stored, x.place(axis), **attrs)) if isinstance(axis, int) else t.CumSum(x, axis, **attrs)
    )


def _running(
    t: Translator, step: Callable[..., Tensor], first: float, *xs: Tensor, axis: int, exclusive: bool, reverse: bool
) -> Tensor:
    """Return the totals that `step(total, *rows)` gives along an axis."""
    axis = int(axis) % xs[0].rank
    order = [axis, *(each for each in range(xs[0].rank) if each != axis)]
    tables = [t.cast(x, dtype=FLOAT32 if x.dtype == FLOAT16 else x.dtype).transposed(order) for x in xs]
    row = TensorType(tables[0].dtype, tables[0].shape[1:])

    def scan() -> list[Tensor]:
        with t.scope():
            inputs = [t.tensor(row) for _ in range(1 + len(xs))]
            total = step(*inputs)
            body = t.body(inputs, [total, inputs[0] if exclusive else total])
        start = t.broadcast_to(t.constant(first, row.dtype), shape=row.shape)
        attrs = {"scan_input_directions": [int(reverse)] * len(xs), "scan_output_directions": [int(reverse)]}
        return t.nest("Scan", [start, *tables], [row, tables[0].type], body=body, num_scan_inputs=len(xs), **attrs)[1:]

    # A Scan must have something to scan.
    has_elements = t.reduce_prod(t.shape_of(tables[0])) > 0
    totals: Tensor = branch(t, has_elements, scan, lambda: tables[:1])[0]
    return totals.transposed(inverse(order))


@maps("cumprod", to="Scan")
def cumprod(t: Translator, x: Tensor, **attrs: Any) -> Tensor:
    return _running(t, t.multiply, 1, x, **attrs)


@maps("log_cumsum_exp", to="Scan")
def log_cumsum_exp(t: Translator, x: Tensor, **attrs: Any) -> Tensor:
    def step(total: Tensor, row: Tensor) -> Tensor:
        gap = t.where(t.equal(total, row), 0, t.abs(total - row))  # both may be infinite
        return t.maximum(total, row) + t.log1p(t.exp(-gap))

    return _running(t, step, -math.inf, x, **attrs)


@maps("linear_scan", to="Scan")
def linear_scan(t: Translator, x: Tensor, factors: Tensor, **attrs: Any) -> Tensor:
    return _running(t, lambda total, term, factor: factor * total + term, 0, x, factors, exclusive=True, **attrs)
