"""What convolution and pooling share: channels first, explicit padding, and windows as a tensor."""

from collections.abc import Sequence
from typing import Any

from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator
from opgraph.shape_inference.sizes import Shape, Size, maximum, symbols_of
from opgraph.shape_inference.windows import Pairs

Padding = Pairs | str


def channels_first(x: Tensor, layout: str) -> Tensor:
    return x.transposed([0, x.rank - 1, *range(1, x.rank - 1)]) if layout == "channels_last" else x


def in_layout(x: Tensor, layout: str, rank: int) -> Tensor:
    """Undo `channels_first`."""
    return x.transposed([0, *range(2, rank), 1]) if layout == "channels_last" else x


def extents(size: Shape, dilation: Shape) -> Shape:
    return tuple(d * (k - 1) + 1 for k, d in zip(size, dilation, strict=True))


def explicit(lengths: Shape, extent: Shape, stride: Shape, pad: Padding, cover_all: bool = False) -> Pairs:
    """Return the (before, after) pairs that "same" and `cover_all` stand for."""
    pairs: list[tuple[Size, Size]] = []
    for axis, (length, k, s) in enumerate(zip(lengths, extent, stride, strict=True)):
        if isinstance(pad, str):
            total = maximum(((length + s - 1) // s - 1) * s + k - length, 0)
            pairs.append((total // 2, total - total // 2))
        else:
            before, after = tuple(pad)[axis]
            pairs.append((before, after + (k - length - before - after) % s if cover_all else after))
    return tuple(pairs)


def flat(pairs: Pairs) -> list[Size]:
    """Return pairs as ONNX lists them."""
    return [pair[end] for end in (0, 1) for pair in pairs]


def numbers(sizes: Sequence[Size]) -> list[int]:
    return [int(size) for size in sizes]


def padding_attrs(pairs: Pairs, extent: Shape, stride: Shape, pad: Padding) -> dict[str, Any] | None:
    """Return the attributes with which an ONNX node pads by itself, or None if they would depend on a size."""
    if not symbols_of(flat(pairs)):
        return {"pads": flat(pairs)}
    # Where a window is smaller than its stride, runtimes differ on whether the padding may be negative.
    if pad == "same" and all(k >= s for k, s in zip(numbers(extent), numbers(stride), strict=True)):
        return {"auto_pad": "SAME_UPPER"}
    return None


def padded_spatially(t: Translator, x: Tensor, pairs: Pairs, fill: float | None = None) -> Tensor:
    widths = ((0, 0), (0, 0), *pairs)
    return t.pad(x, fill, widths=widths)


def _taps(t: Translator, size: Size, count: Size, stride: Size, dilation: Size) -> Tensor:
    """Return the position of each tap of each window, as (taps, windows)."""
    return t.expand_dims(t.progression(0, dilation, count=size), axis=1) + t.progression(0, stride, count=count)


def columns_of(t: Translator, x: Tensor, size: Shape, stride: Shape, dilation: Shape) -> Tensor:
    """Return every window of a padded x, as (N, C, *size, *positions)."""
    rank = len(size)
    for axis in reversed(range(rank)):
        count = maximum((x.shape[2 + axis] - extents(size, dilation)[axis]) // stride[axis] + 1, 0)
        x = t.gather(x, _taps(t, size[axis], count, stride[axis], dilation[axis]), axis=2 + axis)
    return x.transposed([0, 1, *range(2, 2 + 2 * rank, 2), *range(3, 2 + 2 * rank, 2)])


@maps("im2col", to="Pad, Gather")
def im2col(
    t: Translator, x: Tensor, *, size: Shape, stride: Shape, pad: Padding, dilation: Shape, cover_all: bool
) -> Tensor:
    pairs = explicit(x.shape[2:], extents(size, dilation), stride, pad, cover_all)
    return columns_of(t, padded_spatially(t, x, pairs), size, stride, dilation)


@maps("col2im", to="ScatterElements, Slice")
def col2im(t: Translator, columns: Tensor, *, dims: Shape, stride: Shape, pad: Padding, dilation: Shape) -> Tensor:
    rank = len(dims)
    size, counts = columns.shape[2 : 2 + rank], columns.shape[2 + rank :]
    pairs = explicit(dims, extents(size, dilation), stride, pad, cover_all=True)
    x = columns.transposed([0, 1, *(2 + axis + half for axis in range(rank) for half in (0, rank))])
    for axis, (length, (before, after)) in enumerate(zip(dims, pairs, strict=True)):
        taps = _taps(t, size[axis], counts[axis], stride[axis], dilation[axis])
        shape = (*x.shape[: 2 + axis], before + length + after, *x.shape[4 + axis :])
        x = t.gather_grad(x, taps, shape=shape, axis=2 + axis)
    return t.pad_grad(x, widths=((0, 0), (0, 0), *pairs))
