"""Batch norm and layer norm."""

from collections.abc import Sequence

import numpy as np

from opgraph.dtypes import FLOAT32, FLOAT64, DType
from opgraph.exporters.onnx.families.windows import channels_first, in_layout
from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator


@maps("normalize", to="BatchNormalization, where it cannot be folded")
def normalize(t: Translator, x: Tensor, *statistics: Tensor, epsilon: float, layout: str) -> Tensor | None:
    if FLOAT64 in (x.dtype, statistics[0].dtype):  # ONNX's epsilon is a float32
        return None
    y = t.BatchNormalization(t.converted(channels_first(x, layout), FLOAT32), *statistics, epsilon=epsilon)
    return in_layout(y, layout, x.rank)


def _for_each_channel(t: Translator, x: Tensor, layout: str, dtype: DType, *vectors: Tensor) -> list[Tensor]:
    """Return the vectors so that they broadcast along the channels of x."""
    trailing = range(1, 1 if layout == "channels_last" else x.rank - 1)
    return [t.expand_dims(t.cast(vector, dtype=dtype), axis=trailing) for vector in vectors]


def _other_axes(x: Tensor, layout: str) -> list[int]:
    return [axis for axis in range(x.rank) if axis != (x.rank - 1 if layout == "channels_last" else 1)]


@maps("normalize_batch", to="ReduceMean, Sub, Mul")
def normalize_batch(
    t: Translator, x: Tensor, gamma: Tensor, beta: Tensor, *, epsilon: float, layout: str
) -> Sequence[Tensor]:
    dtype, axes = np.promote_types(x.dtype, gamma.dtype), _other_axes(x, layout)
    x, (gamma, beta) = t.cast(x, dtype=dtype), _for_each_channel(t, x, layout, dtype, gamma, beta)
    mean = t.reduce_mean(x, axis=axes, keepdims=True)
    variance = t.reduce_mean(t.square(x - mean), axis=axes, keepdims=True)
    y = (x - mean) * (gamma * t.rsqrt(variance + epsilon)) + beta
    return y, t.squeeze(mean, axis=axes), t.squeeze(variance, axis=axes)


@maps("normalize_batch_grad", to="ReduceSum, Mul, Sub")
def normalize_batch_grad(
    t: Translator, x: Tensor, dy: Tensor, gamma: Tensor, mean: Tensor, inv_std: Tensor, *, layout: str
) -> Sequence[Tensor]:
    dtype, axes = np.promote_types(x.dtype, gamma.dtype), _other_axes(x, layout)
    gamma, mean, inv_std = _for_each_channel(t, x, layout, dtype, gamma, mean, inv_std)
    normal, dy = (t.cast(x, dtype=dtype) - mean) * inv_std, t.cast(dy, dtype=dtype)
    shift, slope = (t.reduce_mean(each, axis=axes, keepdims=True) for each in (dy, dy * normal))
    dx = (dy - shift - normal * slope) * (gamma * inv_std)
    return dx, t.reduce_sum(dy * normal, axis=axes), t.reduce_sum(dy, axis=axes)


@maps("layer_norm", to="LayerNormalization")
def layer_norm(t: Translator, x: Tensor, gamma: Tensor | None, beta: Tensor | None, *, epsilon: float) -> Tensor | None:
    dtypes = {each.dtype for each in (x, gamma, beta) if each is not None}
    if FLOAT64 in dtypes or (gamma is None and x.type.shape is None):  # ONNX computes the statistics in float32
        return None
    dtype = x.dtype if len(dtypes) == 1 else FLOAT32
    gamma = t.broadcast_to(t.constant(1, dtype), shape=x.shape[-1:]) if gamma is None else gamma
    operands = [None if each is None else t.converted(each, dtype) for each in (x, gamma, beta)]
    return t.LayerNormalization(*operands, epsilon=epsilon)
