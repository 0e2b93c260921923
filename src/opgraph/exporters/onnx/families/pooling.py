"""Max and average pooling, and their adjoints."""

import math
from collections.abc import Sequence
from typing import Any

from opgraph.dtypes import FLOAT64, INT32
from opgraph.exporters.onnx.families.windows import (
    Padding,
    channels_first,
    columns_of,
    explicit,
    in_layout,
    numbers,
    padded_spatially,
    padding_attrs,
)
from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator
from opgraph.shape_inference.sizes import Shape, product, symbols_of
from opgraph.shape_inference.windows import Pairs

_MOST_AXES = 3  # that runtimes pool over


def _taps(t: Translator, x: Tensor, size: Shape, stride: Shape, pairs: Pairs, fill: float = 0) -> Tensor:
    """Return (N, C, taps, *positions)."""
    columns = columns_of(t, padded_spatially(t, x, pairs, fill), size, stride, (1,) * len(size))
    return t.reshape(columns, shape=(*x.shape[:2], product(size), *columns.shape[x.rank :]))


def _spread(t: Translator, taps: Tensor, dims: Shape, size: Shape, stride: Shape, pad: Padding) -> Tensor:
    """The adjoint of `_taps`."""
    columns = t.reshape(taps, shape=(*taps.shape[:2], *size, *taps.shape[3:]))
    return t.col2im(columns, dims=dims, stride=stride, pad=pad)


def _own_padding(pairs: Pairs, size: Shape, stride: Shape, pad: Padding) -> dict[str, Any] | None:
    """Return the attributes with which ONNX's pooling pads. It takes no window that holds only padding."""
    attrs = padding_attrs(pairs, size, stride, pad)
    is_wide = (
        attrs and "pads" in attrs and any(max(numbers(pair)) >= k for pair, k in zip(pairs, numbers(size), strict=True))
    )
    return None if is_wide else attrs


def _has_node(size: Shape, stride: Shape) -> bool:
    return len(size) <= _MOST_AXES and not symbols_of((*size, *stride))


@maps("max_pool", to="MaxPool")
def max_pool(
    t: Translator,
    x: Tensor,
    *,
    size: Shape,
    stride: Shape,
    pad: Padding,
    cover_all: bool,
    layout: str,
    allow_empty: bool,
) -> Tensor:
    x = channels_first(x, layout)
    pairs = explicit(x.shape[2:], size, stride, pad, cover_all)
    if _has_node(size, stride) and (padding := _own_padding(pairs, size, stride, pad)) is not None:
        y = t.MaxPool(x, kernel_shape=size, strides=stride, **padding)
    elif _has_node(size, stride) and all(
        (end < k) is True for pair, k in zip(pairs, size, strict=True) for end in pair
    ):
        y = t.MaxPool(padded_spatially(t, x, pairs, -math.inf), kernel_shape=size, strides=stride)
    else:
        y = t.reduce_max(_taps(t, x, size, stride, pairs, -math.inf), axis=2)
    return in_layout(y, layout, x.rank)


@maps("max_pool_with_indexes", to="Gather, ArgMax")
def max_pool_with_indexes(t: Translator, x: Tensor, *, layout: str, **window: Any) -> Sequence[Tensor]:
    first, size, stride = channels_first(x, layout), window["size"], window["stride"]
    pairs = explicit(first.shape[2:], size, stride, window["pad"], window["cover_all"])
    indexes = t.argmax(_taps(t, first, size, stride, pairs, -math.inf), axis=2, dtype=INT32)
    return t.max_pool(x, layout=layout, **window), in_layout(indexes, layout, x.rank)


def _winners(t: Translator, indexes: Tensor, size: Shape, layout: str) -> Tensor:
    return t.one_hot(channels_first(indexes, layout), depth=product(size), axis=2, dtype="bool")


@maps("max_pool_gather", to="Gather, GatherElements")
def max_pool_gather(
    t: Translator,
    x: Tensor,
    indexes: Tensor,
    *,
    size: Shape,
    stride: Shape,
    pad: Padding,
    cover_all: bool,
    layout: str,
    allow_empty: bool,
) -> Tensor:
    x = channels_first(x, layout)
    taps = _taps(t, x, size, stride, explicit(x.shape[2:], size, stride, pad, cover_all))
    picked = t.GatherElements(taps, t.expand_dims(channels_first(indexes, layout), axis=2), axis=2)
    return in_layout(t.Squeeze(picked, [2]), layout, x.rank)


@maps("max_pool_grad", to="Where, ScatterElements")
def max_pool_grad(
    t: Translator,
    dy: Tensor,
    indexes: Tensor,
    *,
    size: Shape,
    layout: str,
    cover_all: bool,
    allow_empty: bool,
    **window: Any,
) -> Tensor:
    taps = t.where(_winners(t, indexes, size, layout), t.expand_dims(channels_first(dy, layout), axis=2), 0)
    return in_layout(_spread(t, taps, size=size, **window), layout, dy.rank)


def _divisors(
    t: Translator, like: Tensor, dims: Shape, size: Shape, stride: Shape, pad: Padding, count_pad: bool, cover_all: bool
) -> Any:
    if count_pad:
        return product(size)
    ones = t.broadcast_to(t.constant(1, like.dtype), shape=(1, 1, *dims))
    return t.maximum(
        t.reduce_sum(_taps(t, ones, size, stride, explicit(dims, size, stride, pad, cover_all)), axis=2), 1
    )


@maps("avg_pool", to="AveragePool or GlobalAveragePool")
def avg_pool(
    t: Translator,
    x: Tensor,
    *,
    size: Shape,
    stride: Shape,
    pad: Padding,
    count_pad: bool,
    cover_all: bool,
    layout: str,
    allow_empty: bool,
) -> Tensor:
    x = channels_first(x, layout)
    pairs = explicit(x.shape[2:], size, stride, pad, cover_all)
    has_node = _has_node(size, stride) and x.dtype != FLOAT64
    if has_node and size == x.shape[2:] and all(pair == (0, 0) for pair in pairs):
        y = t.GlobalAveragePool(x)
    elif has_node and (padding := _own_padding(pairs, size, stride, pad)) is not None:
        y = t.AveragePool(x, kernel_shape=size, strides=stride, count_include_pad=int(count_pad), **padding)
    else:
        sums = t.reduce_sum(_taps(t, x, size, stride, pairs), axis=2)
        y = sums / _divisors(t, x, x.shape[2:], size, stride, pad, count_pad, cover_all)
    return in_layout(y, layout, x.rank)


@maps("avg_pool_grad", to="Expand, ScatterElements")
def avg_pool_grad(
    t: Translator,
    dy: Tensor,
    *,
    size: Shape,
    count_pad: bool,
    cover_all: bool,
    layout: str,
    allow_empty: bool,
    **window: Any,
) -> Tensor:
    dy = channels_first(dy, layout)
    shares = t.expand_dims(dy / _divisors(t, dy, size=size, count_pad=count_pad, cover_all=cover_all, **window), axis=2)
    taps = t.broadcast_to(shares, shape=(*dy.shape[:2], product(size), *dy.shape[2:]))
    return in_layout(_spread(t, taps, size=size, **window), layout, dy.rank)
