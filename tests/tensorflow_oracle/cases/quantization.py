"""Quantisation, real and imitated."""

import numpy as np

from graphdefs import Type
from tensorflow_oracle.drawing import WIDE_FLOATS, case

_MODES = [None, "MIN_COMBINED", "MIN_FIRST", "SCALED"]


def _range(d, shape=(), dtype="float32"):
    low = d.uniform(shape, dtype, *d.choice([(-4, 0), (-4, 0), (0, 0), (0, 1), (-8, -7)]))
    return low, np.asarray(low + d.uniform(shape, dtype, 0.5, 6))


def _tensor_and_range(d, dtype="float32"):
    x = d.array(d.shape(1, 3, least=2), dtype)
    axis = d.choice([None, -1, d.int(0, x.ndim - 1)])
    return x, *_range(d, () if axis in (None, -1) else x.shape[axis], dtype), axis


@case(*(f"FakeQuantWithMinMax{kind}{grad}" for kind in ("Args", "Vars", "VarsPerChannel") for grad in ("", "Gradient")))
def fake_quantize(d):
    x = d.array(d.shape(1, 4, least=1, most=3))
    low, high = _range(d, x.shape[-1] if "PerChannel" in d.op else ())
    attrs = {"num_bits": d.choice([None, 2, 4, 16]), "narrow_range": d.flag()}
    if d.chance(0.5):
        step = (high - low) / (2 ** (attrs["num_bits"] or 8) - 1 - bool(attrs["narrow_range"]))
        x = ((np.round(x / step) + 0.5) * step).astype("float32")  # halfway between two levels
    tensors = [d.array(x.shape), x] if d.op.endswith("Gradient") else [x]
    if "Args" in d.op:
        return d.call(*tensors, **attrs, **d.choice([{}, {"min": float(low), "max": float(high)}]))
    return d.call(*tensors, *((low * 0, high * 0) if d.chance(0.1) else (low, high)), **attrs)


@case(
    "QuantizeAndDequantize",
    *(f"QuantizeAndDequantizeV{version}" for version in (2, 3, 4)),
    opaque=False,
    lenient="must be a scalar",
)
def quantize_and_dequantize(d):
    (x, low, high, axis), bits = _tensor_and_range(d, d.choice(WIDE_FLOATS)), d.choice([2, 4, 8])
    attrs = {"signed_input": d.flag(), "range_given": d.flag()}
    if "V" not in d.op:
        return d.call(x, input_min=float(low.min()), input_max=float(high.max()), num_bits=bits, **attrs)
    attrs |= {"axis": axis, "narrow_range": d.flag()}
    if d.op.endswith("V3"):
        return d.call(x, low, high, bits, **attrs)
    return d.call(x, low, high, num_bits=bits, round_mode=d.choice([None, "HALF_UP"]), **attrs)


@case("Dequantize", opaque=False, lenient="MIN_FIRST mode is not implemented")
def dequantize(d):
    (x, low, high, axis), dtype = _tensor_and_range(d), d.choice(["uint8", "int8", "uint16", "int16", "int32"])
    levels = d.rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, x.shape, dtype, endpoint=True)
    return d.call(levels, low, high, T=Type(f"q{dtype}"), mode=d.choice(_MODES), axis=axis, narrow_range=d.flag())


@case("QuantizeV2", opaque=False, lenient="MIN_FIRST mode is not implemented")
def quantize(d):
    (x, low, high, axis), mode = _tensor_and_range(d), d.choice(_MODES)
    if mode == "SCALED":
        high = np.asarray(np.abs(high))  # with nothing above zero, the scale for an unsigned type overflows
    attrs = {"narrow_range": d.flag(), "ensure_minimum_range": d.choice([None, 0.9])}
    attrs["round_mode"] = d.choice([None, "HALF_TO_EVEN"]) if mode == "SCALED" else None
    return d.call(
        x, low, high, T=Type(d.choice(["quint8", "qint8", "quint16", "qint16"])), mode=mode, axis=axis, **attrs
    )
