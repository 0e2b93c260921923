"""The one dialect of batch norm whose result types no pattern gives."""

from opgraph.dtypes import INTEGERS
from opgraph.shape_inference.sizes import fresh
from opgraph.shape_inference.tensor_type import TensorType


def fused_batch_norm(x: TensorType, scale: TensorType, *_: TensorType | None, **__: object) -> list[TensorType]:
    dtype = scale.dtype if x.dtype is not None and x.dtype in INTEGERS else x.dtype
    statistic = TensorType(scale.dtype, scale.shape or (fresh(),))
    return [TensorType(dtype, x.shape or tuple(fresh() for _ in range(4))), statistic, statistic]
