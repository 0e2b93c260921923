"""Batch norm with given statistics, as elementwise ops that fold into a convolution or fuse into one pass."""

from opgraph import ops
from opgraph.dtypes import FLOAT64
from opgraph.graph.value import Value
from opgraph.shape_inference.truth import NotKnownYet


def normalize(
    x: Value, gamma: Value, beta: Value, mean: Value, variance: Value, *, epsilon: float, layout: str
) -> Value:
    trailing = 0 if layout == "channels_last" else len(x.type.sizes) - 2
    if x.dtype is None or gamma.dtype is None:
        raise NotKnownYet
    dtype = FLOAT64 if x.dtype == FLOAT64 else gamma.dtype

    def per_channel(vector: Value) -> Value:
        return ops.expand_dims(ops.cast(vector, dtype), range(1, trailing + 1))

    scale = per_channel(gamma) * ops.rsqrt(per_channel(variance) + epsilon)
    # Subtracting first keeps the digits of a small deviation around a large mean.
    return ops.cast((ops.cast(x, dtype) - per_channel(mean)) * scale + per_channel(beta), x.dtype)
