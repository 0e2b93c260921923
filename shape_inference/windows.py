"""The sizes of sliding windows. A plain number stands for the same value on every axis."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

from opgraph.shape_inference.sizes import Shape, Size
from opgraph.shape_inference.truth import Truth, all_of

PerAxis: TypeAlias = Shape | int
Pairs: TypeAlias = tuple[tuple[Size, Size], ...]
Padding: TypeAlias = Pairs | int | Literal["same"]


class _Axis(NamedTuple):
    extent: Size  # of the window, with its dilation
    stride: Size
    padding: Size | None  # both ends together; None for "same"

    def windows_in(self, length: Size, cover_all: bool) -> Size:
        if self.padding is None:
            return (length + self.stride - 1) // self.stride
        slack = self.stride - 1 if cover_all else 0
        return (length + self.padding - self.extent + slack) // self.stride + 1


def _axes(rank: int, size: PerAxis, stride: PerAxis, dilation: PerAxis, pad: Padding) -> Iterator[_Axis]:
    def each(given: Any) -> Any:
        return given if isinstance(given, tuple) else (given,) * rank

    for k, s, d, p in zip(each(size), each(stride), each(dilation), each(pad), strict=True):
        yield _Axis(d * (k - 1) + 1, s, None if p == "same" else p[0] + p[1] if isinstance(p, tuple) else 2 * p)


def window(lengths: Shape, size: PerAxis, stride: PerAxis, dilation: PerAxis, pad: Padding, cover_all: bool) -> Shape:
    """How many windows each axis holds."""
    axes = _axes(len(lengths), size, stride, dilation, pad)
    return tuple(axis.windows_in(length, cover_all) for length, axis in zip(lengths, axes, strict=True))


def fits(lengths: Shape, size: PerAxis, stride: PerAxis, dilation: PerAxis, pad: Padding, cover_all: bool) -> Truth:
    """Whether each axis holds a window. With "same" padding an empty axis may hold none."""
    return pad == "same" or all_of(count >= 1 for count in window(lengths, size, stride, dilation, pad, cover_all))


def spread(counts: Shape, size: PerAxis, stride: PerAxis, dilation: PerAxis, pad: Padding) -> Shape:
    """The lengths that so many windows cover exactly: the default size of a deconvolution."""
    axes = _axes(len(counts), size, stride, dilation, pad)
    return tuple(
        count * axis.stride if axis.padding is None else axis.stride * (count - 1) + axis.extent - axis.padding
        for count, axis in zip(counts, axes, strict=True)
    )


def maps_back(lengths: Shape, counts: Shape, size: PerAxis, stride: PerAxis, dilation: PerAxis, pad: Padding) -> Truth:
    """Whether axes of these lengths hold so many windows, with or without cover_all."""
    axes = _axes(len(lengths), size, stride, dilation, pad)
    return all_of(
        truth
        for length, count, axis in zip(lengths, counts, axes, strict=True)
        for truth in (
            length >= 0,
            pad == "same" or count >= 1,
            axis.windows_in(length, cover_all=False) <= count,
            count <= axis.windows_in(length, cover_all=True),
        )
    )
