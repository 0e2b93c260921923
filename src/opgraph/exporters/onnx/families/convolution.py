"""The three convolutions."""

from typing import Any

import numpy as np

from opgraph.dtypes import FLOAT64
from opgraph.exporters.onnx.families.slicing import padded
from opgraph.exporters.onnx.families.windows import (
    Padding,
    channels_first,
    columns_of,
    explicit,
    extents,
    flat,
    in_layout,
    numbers,
    padded_spatially,
    padding_attrs,
)
from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator
from opgraph.shape_inference.sizes import Expression, Shape, Size, maximum, product, symbols_of
from opgraph.shape_inference.windows import spread


def _in_one_dtype(t: Translator, x: Tensor, w: Tensor, bias: Tensor | None) -> tuple[Tensor, Tensor, Tensor | None]:
    dtype = np.promote_types(x.dtype, w.dtype)
    return t.converted(x, dtype), t.converted(w, dtype), None if bias is None else t.converted(bias, dtype)


def _filter_attrs(w: Tensor, stride: Shape, dilation: Shape, groups: Size) -> dict[str, Any]:
    size = w.shape[2:]
    return {
        "kernel_shape": None if symbols_of(size) else size,
        "strides": numbers(stride),
        "dilations": numbers(dilation),
        "group": int(groups),
    }


def _biased(t: Translator, y: Tensor, bias: Tensor | None, rank: int) -> Tensor:
    return y if bias is None else y + t.expand_dims(bias, axis=range(1, rank - 1))


def _as_product(t: Translator, x: Tensor, w: Tensor, stride: Shape, dilation: Shape, groups: Size) -> Tensor:
    columns = columns_of(t, x, w.shape[2:], stride, dilation)
    positions, taps = columns.shape[x.rank :], product(w.shape[1:])
    filters = t.reshape(w, shape=(groups, w.shape[0] // groups, taps))
    y = t.matmul(filters, t.reshape(columns, shape=(x.shape[0], groups, taps, product(positions))))
    return t.reshape(y, shape=(x.shape[0], w.shape[0], *positions))


@maps("conv", to="Conv")
def conv(
    t: Translator,
    x: Tensor,
    w: Tensor,
    bias: Tensor | None,
    *,
    stride: Shape,
    dilation: Shape,
    pad: Padding,
    groups: Size,
    cover_all: bool,
    layout: str,
    filter_layout: str,
) -> Tensor:
    x, w, bias = _in_one_dtype(t, channels_first(x, layout), channels_first(w, filter_layout), bias)
    # TensorFlow counts the groups by the channels that arrive. If those are free, a runtime refuses all but one group.
    groups = 1 if isinstance(groups, Expression) else groups
    extent = extents(w.shape[2:], dilation)
    pairs = explicit(x.shape[2:], extent, stride, pad, cover_all)
    if x.dtype == FLOAT64:  # runtimes have no such Conv
        y = _as_product(t, padded_spatially(t, x, pairs), w, stride, dilation, groups)
        return in_layout(_biased(t, y, bias, x.rank), layout, x.rank)
    is_plain = extent == w.shape[2:] and not symbols_of(extent)  # runtimes do not pad a dilated filter by themselves
    padding = padding_attrs(pairs, extent, stride, pad if is_plain else pairs)
    if padding is None:
        x = padded_spatially(t, x, pairs)
    return in_layout(t.Conv(x, w, bias, **_filter_attrs(w, stride, dilation, groups), **padding or {}), layout, x.rank)


@maps("deconv", to="ConvTranspose")
def deconv(
    t: Translator,
    x: Tensor,
    w: Tensor,
    bias: Tensor | None,
    *,
    stride: Shape,
    dilation: Shape,
    pad: Any,
    groups: Size,
    out_size: Shape | None,
    layout: str,
    filter_layout: str,
) -> Tensor:
    x, w, bias = _in_one_dtype(t, channels_first(x, layout), channels_first(w, filter_layout), bias)
    counts, size = x.shape[2:], w.shape[2:]
    lengths = spread(counts, size, stride, dilation, pad) if out_size is None else tuple(out_size)
    covered = spread(counts, size, stride, dilation, 0)
    if pad == "same":
        befores = [maximum(whole - length, 0) // 2 for whole, length in zip(covered, lengths, strict=True)]
    else:
        befores = [before for before, _ in pad]
    crops = tuple(
        (before, whole - before - length) for before, whole, length in zip(befores, covered, lengths, strict=True)
    )
    if isinstance(groups, Expression):
        t.check(t.equal(groups, 1), message="ONNX needs the number of groups, which was free and was taken to be 1")
        groups = 1
    attrs = _filter_attrs(w, stride, dilation, groups)
    if x.dtype == FLOAT64:
        filters = t.reshape(w, shape=(groups, w.shape[0] // groups, product(w.shape[1:])))
        rows = t.reshape(x, shape=(x.shape[0], groups, w.shape[0] // groups, product(counts)))
        columns = t.reshape(
            t.matmul(filters, rows, transpose_a=True), shape=(x.shape[0], w.shape[1] * groups, *size, *counts)
        )
        y = _biased(t, t.col2im(columns, dims=lengths, stride=stride, pad=pad, dilation=dilation), bias, x.rank)
    elif symbols_of(flat(crops)):
        y = t.ConvTranspose(x, w, **attrs)
        y = padded(t, y, ((0, 0), (0, 0), *((0, maximum(-after, 0)) for _, after in crops)))
        y = t.slice(y, start=(0, 0, *befores), size=(x.shape[0], w.shape[1] * groups, *lengths))
        y = _biased(t, y, bias, x.rank)
    else:
        pads = [maximum(crop, 0) for crop in flat(crops)]
        y = t.ConvTranspose(x, w, bias, pads=pads, output_padding=[maximum(-after, 0) for _, after in crops], **attrs)
    return in_layout(y, layout, x.rank)


@maps("conv_filter_grad", to="Gather, MatMul")
def conv_filter_grad(
    t: Translator, x: Tensor, dy: Tensor, *, size: Shape, groups: Size, layout: str, filter_layout: str, **window: Any
) -> Tensor:
    x, dy = channels_first(x, layout), channels_first(dy, layout)
    (count, channels, *_), (_, filters, *positions) = x.shape, dy.shape
    taps, places = channels // groups * product(size), product(positions)
    columns = t.reshape(t.im2col(x, size=size, **window), shape=(count, groups, taps, places))
    dw = t.einsum(t.reshape(dy, shape=(count, groups, filters // groups, places)), columns, equation="ngmo,ngko->gmk")
    return in_layout(t.reshape(dw, shape=(filters, channels // groups, *size)), filter_layout, x.rank)
