"""Batch norm in each of TensorFlow's versions, and its gradients."""

import math

from opgraph import ops
from opgraph.dtypes import FLOAT32, INT64
from opgraph.graph.value import Value
from opgraph.importers.tensorflow.formats import Format
from opgraph.importers.tensorflow.translation import TfNode, translates

_EPSILON = 1e-4


def _format(node: TfNode) -> Format:
    return Format.of(node, 3 if "D" in node.attr("data_format", "NHWC") else 2)


def _widened(*vectors: Value) -> list[Value]:
    return [v if v.dtype in (None, FLOAT32) else ops.cast(v, FLOAT32) for v in vectors]


def _other_axes(form: Format) -> list[int]:
    return [0, *range(form.spatial.start, form.spatial.stop)]


@translates("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
def batch_norm(node: TfNode, x: Value, *vectors: Value) -> list[Value]:
    """Give y, the statistics to keep, and those that the gradient reads."""
    form, (gamma, beta, mean, variance) = _format(node), _widened(*vectors)
    epsilon, factor = node.attr("epsilon", _EPSILON), node.attr("exponential_avg_factor", 1.0)
    elements = ops.reduce_prod(ops.shape_of(x))
    if node.attr("is_training", True):
        y, *saved = ops.normalize_batch(x, gamma, beta, epsilon=epsilon, layout=form.layout)
        count = ops.cast(elements // ops.maximum(ops.shape_of(gamma, INT64)[0], 1), FLOAT32)
        kept = [saved[0], saved[1] * (count / ops.maximum(count - 1, 1))]
        if factor != 1:
            kept = [old * (1 - factor) + new * factor for old, new in zip((mean, variance), kept, strict=True)]
    else:
        y = ops.normalize(x, gamma, beta, mean, variance, epsilon=epsilon, layout=form.layout)
        has_elements = elements > 0
        kept = saved = [ops.where(has_elements, statistic, math.nan) for statistic in (mean, variance)]
    workspace = [node.graph.constant(0, FLOAT32)] if node.op.endswith("V3") else []
    return [y, *kept, *saved, *workspace]


@translates("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3")
def batch_norm_grad(node: TfNode, dy: Value, x: Value, *vectors: Value) -> list[Value]:
    form, (gamma, mean, variance) = _format(node), _widened(*vectors[:3])
    inv_std = ops.rsqrt(variance + node.attr("epsilon", _EPSILON))
    placeholders = [node.graph.constant([], FLOAT32) for _ in range(2)]
    if node.attr("is_training", True):
        return [*ops.normalize_batch_grad(x, dy, gamma, mean, inv_std, layout=form.layout), *placeholders]
    axes, (upstream, wide) = _other_axes(form), _widened(dy, x)
    dx = ops.cast(upstream * ops.expand_dims(gamma * inv_std, axes), dy.dtype)
    dgamma = ops.reduce_sum(upstream * (wide - ops.expand_dims(mean, axes)), axes) * inv_std
    return [dx, dgamma, ops.reduce_sum(upstream, axes), *placeholders]


@translates("BatchNormWithGlobalNormalization")
def global_batch_norm(node: TfNode, x: Value, mean: Value, variance: Value, beta: Value, gamma: Value) -> Value:
    scale = ops.rsqrt(variance + node.attr("variance_epsilon", None))
    return (x - mean) * (scale * gamma if node.attr("scale_after_normalization", None) else scale) + beta


@translates("BatchNormWithGlobalNormalizationGrad")
def global_batch_norm_grad(
    node: TfNode, x: Value, mean: Value, variance: Value, gamma: Value, dy: Value
) -> list[Value]:
    inv_std, is_scaled = (
        ops.rsqrt(variance + node.attr("variance_epsilon", None)),
        node.attr("scale_after_normalization", None),
    )
    scale = inv_std * gamma if is_scaled else inv_std
    dbeta, spread = ops.reduce_sum(dy, (0, 1, 2)), ops.reduce_sum(dy * (x - mean), (0, 1, 2))
    dgamma = spread * inv_std if is_scaled else ops.broadcast_to(node.graph.constant(0, x.dtype), ops.shape_of(gamma))
    return [dy * scale, -dbeta * scale, spread * scale * ops.square(inv_std) * -0.5, dbeta, dgamma]
