"""The geometry of sliding windows, as source/windows.cuh and cuDNN take it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from opgraph.kernels.cuda.launches import Argument
from opgraph.kernels.cuda.maps import Shape
from opgraph.kernels.reference.windows import explicit_padding
from opgraph.kernels.tasks import Tensor


@dataclass(frozen=True)
class Picture:
    """A tensor of items, channels and spatial axes. A filter's items are its output channels."""

    items: int
    channels: int
    sizes: Shape
    channels_last: bool

    @staticmethod
    def of(tensor: Tensor, layout: str) -> "Picture":
        shape = tensor.shape
        if layout == "channels_last":
            return Picture(shape[0], shape[-1], shape[1:-1], channels_last=True)
        return Picture(shape[0], shape[1], shape[2:], channels_last=False)


@dataclass(frozen=True)
class Windows:
    """For each axis: the sizes of the image, of the grid of windows and of a window, and how they line up."""

    pixels: Shape
    positions: Shape
    taps: Shape
    stride: Shape
    dilation: Shape
    before: Shape
    after: Shape

    @staticmethod
    def of(pixels: Shape, positions: Shape, taps: Shape, attrs: Mapping[str, Any]) -> "Windows":
        stride, dilation = attrs["stride"], attrs.get("dilation", (1,) * len(taps))
        before, after = zip(*explicit_padding(pixels, taps, stride, dilation, attrs["pad"], False), strict=True)
        # The windows that there are may need more at the end: under cover_all, or for a deconvolution's out_size.
        needed = (
            (count - 1) * jump + (size - 1) * gap + 1 - length - start
            for count, jump, size, gap, length, start in zip(
                positions, stride, taps, dilation, pixels, before, strict=True
            )
        )
        return Windows(
            pixels, positions, tuple(taps), tuple(stride), tuple(dilation), before, tuple(map(max, after, needed))
        )

    @property
    def axes(self) -> int:
        return len(self.taps)

    @property
    def argument(self) -> Argument:
        axes = zip(self.pixels, self.positions, self.taps, self.stride, self.dilation, self.before, strict=True)
        return math.prod(self.pixels), math.prod(self.positions), math.prod(self.taps), *axes
