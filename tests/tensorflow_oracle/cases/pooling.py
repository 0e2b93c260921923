"""Pooling and its gradients."""

import math

import numpy as np

from opgraph import ops
from tensorflow_oracle.cases.convolution import window
from tensorflow_oracle.drawing import FLOATS, INDEXES, case

_POOLED = [*FLOATS, "float32", "int32", "uint8", "int16"]


def _tensors(d, dtypes):
    """Return x, dy, the inputs that give the window in a second version, and the attributes."""
    drawn = window(d, 3 if "3D" in d.op else 2, explicit=d.op in ("MaxPool", "MaxPoolGrad"))
    batch, channels, dtype = d.size(most=2), d.int(1, 3), d.choice(dtypes)
    attrs = {"ksize": [1, *drawn.taps, 1], **drawn.attrs}
    given = [attrs.pop("ksize"), attrs.pop("strides")] if d.op.endswith("V2") else []
    x, dy = (d.array((batch, *sizes, channels), dtype) for sizes in (drawn.sizes, drawn.positions))
    return x, dy, given, attrs


@case("MaxPool", "MaxPool3D", "AvgPool", "AvgPool3D")
def pool(d):
    x, _, _, attrs = _tensors(d, _POOLED)
    if d.op == "MaxPool" and d.chance(0.15):
        across = [1, 1, 1, d.int(2, 3)]
        return d.call(d.array((*x.shape[:3], 6)), ksize=across, strides=across, padding=d.choice(["SAME", "VALID"]))
    if d.chance(0.15):  # no window fits, by less than a stride
        across = [1, x.shape[1] + 1, *[1] * (x.ndim - 2)]
        return d.call(x, ksize=across, strides=across, padding="VALID")
    return d.call(x, **attrs)


@case("MaxPoolV2")
def pool_by_inputs(d):
    x, _, given, attrs = _tensors(d, _POOLED)
    return d.call(x, *given, **attrs)


@case("MaxPoolGrad", "MaxPool3DGrad", "MaxPoolGradGrad", "MaxPool3DGradGrad", lenient="empty tensor")
@case("MaxPoolGradV2", "MaxPoolGradGradV2", opaque=False)
def max_pool_grad(d):
    x, dy, given, attrs = _tensors(d, _POOLED)
    if d.op == "MaxPool3DGrad":
        # TensorFlow's plain kernel rewards every tied maximum, and its others only the first.
        x = d.rng.permutation(x.size).reshape(x.shape).astype("float32")
        dy = dy.astype(x.dtype)
    size, stride = (entries[1:-1] for entries in given or (attrs["ksize"], attrs["strides"]))
    pad = (
        "same"
        if attrs["padding"] == "SAME"
        else np.reshape(attrs.get("explicit_paddings", [0] * 2 * x.ndim), (-1, 2))[1:-1]
    )
    y = ops.max_pool(x.astype("float64"), size, stride=stride, pad=pad, cover_all=False, layout="channels_last")
    return d.call(x, y.astype(x.dtype), d.array(x.shape, x.dtype) if "GradGrad" in d.op else dy, *given, **attrs)


@case("AvgPoolGrad", "AvgPool3DGrad")
def avg_pool_grad(d):
    x, dy, _, attrs = _tensors(d, FLOATS)
    return d.call(x.shape, dy, **attrs)


@case("MaxPoolWithArgmax", lenient="must not be empty")
def max_pool_with_positions(d):
    x, _, _, attrs = _tensors(d, _POOLED)
    return d.call(x, Targmax=d.choice([None, *INDEXES]), include_batch_in_index=d.flag(), **attrs)


@case("MaxPoolGradWithArgmax")
def max_pool_grad_by_positions(d):
    (x, dy, _, attrs), with_batch = _tensors(d, _POOLED), d.flag()
    each = math.prod(x.shape[1:])
    positions = d.positions(dy.shape, each, "int64") + np.indices(dy.shape)[0] * each * bool(with_batch)
    return d.call(x, dy, positions, include_batch_in_index=with_batch, **attrs)
