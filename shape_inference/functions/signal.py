"""Types of the ops on complex numbers and sound."""

from opgraph.dtypes import PART_OF_COMPLEX
from opgraph.shape_inference.helpers import broadcast
from opgraph.shape_inference.sizes import Shape, Size, fresh
from opgraph.shape_inference.tensor_type import TensorType

_COMPLEX_OF_PART = {part: whole for whole, part in PART_OF_COMPLEX.items()}


def as_complex(real: TensorType, imag: TensorType) -> TensorType:
    part = imag.dtype if real.dtype is None else real.dtype
    shape = None if real.shape is None or imag.shape is None else broadcast(real.shape, imag.shape)
    return TensorType(None if part is None else _COMPLEX_OF_PART[part], shape)


def part(z: TensorType) -> TensorType:
    return TensorType(None if z.dtype is None else PART_OF_COMPLEX[z.dtype], z.shape)


def as_pairs(z: TensorType) -> TensorType:
    return TensorType(part(z).dtype, None if z.shape is None else (*z.shape, 2))


def decode_wav(data: TensorType, *, length: Size | None, channels: Size | None) -> list[Shape]:
    return [(fresh() if length is None else length, fresh() if channels is None else channels), ()]
