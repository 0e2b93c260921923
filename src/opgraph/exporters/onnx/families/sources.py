"""Constants, random numbers and checks."""

from typing import Any

import ml_dtypes

from opgraph.dtypes import FLOAT32, FLOAT64, INT64, Array
from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.nodes import OnnxNode
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator
from opgraph.kernels.constants import Constant
from opgraph.shape_inference.sizes import Shape


@maps("constant", "parameter", to="An initialiser")
def constant(t: Translator, *, array: Array | Constant, **_: Any) -> Tensor:
    array = array.array() if isinstance(array, Constant) else array
    if array.size > 1 and not any(array.strides):
        return t.broadcast_to(t.constant(array[(0,) * array.ndim + (...,)]), shape=array.shape)
    return t.constant(array)


@maps("identity", "stop_gradient", "with_default", to="Nothing", widens=False)
def identity(t: Translator, x: Tensor, **_: Any) -> Tensor:
    return x


@maps("check", to="A Gather that fails, named after the message")
def check(t: Translator, condition: Tensor, *, message: str) -> Tensor:
    if condition.array is not None and condition.array.all():
        return condition
    # ONNX has no assertion, but an index outside an axis stops any runtime.
    index, passed = t.cast(t.logical_not(condition), dtype=INT64), t.tensor(condition.type)
    inputs = [t.constant([True]).wire, t.plain(index).wire]
    t.nodes.append(OnnxNode("Gather", f"{t.label}: {message}", inputs, [passed.wire], has_effect=True))
    return passed


@maps("random_uniform", to="RandomUniformLike")
def random_uniform(t: Translator, low: Tensor, high: Tensor, *, shape: Shape) -> Tensor:
    wanted = t.expected[0].dtype
    assert wanted is not None
    dtype = FLOAT64 if wanted == FLOAT64 or wanted.kind == "i" else FLOAT32
    fractions = t.RandomUniformLike(t.broadcast_to(t.constant(0, dtype), shape=shape), result_dtype=dtype)
    start, stop = t.cast(low, dtype=dtype), t.cast(high, dtype=dtype)
    if wanted.kind == "i":
        return t.minimum(low + t.cast(t.floor(fractions * (stop - start)), dtype=wanted), high - 1)
    # On the reference kernel's grid, so that dropout's floor(1 + u) is always 1.
    steps = float(1 << ml_dtypes.finfo(wanted).nmant)  # type: ignore[no-untyped-call]
    fractions = t.minimum(t.floor(fractions * steps), steps - 1) / steps
    drawn = t.cast(start + fractions * (stop - start), dtype=wanted)
    return t.where(drawn < t.cast(high, dtype=wanted), drawn, t.cast(low, dtype=wanted))
