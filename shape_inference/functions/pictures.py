"""Shapes of the picture ops whose sizes depend on their data."""

from typing import Any

from opgraph.shape_inference.sizes import Shape, fresh
from opgraph.shape_inference.tensor_type import TensorType


def non_max_suppression(*inputs: TensorType | None, **attrs: Any) -> list[Shape]:
    return [(fresh(),)] * 2


def decode_picture(data: TensorType, *, channels: int, frames: str, **attrs: Any) -> Shape | None:
    sizes = (fresh(), fresh(), fresh() if channels == 0 else channels)
    return None if frames == "if_gif" else (fresh(), *sizes) if frames == "all" else sizes
