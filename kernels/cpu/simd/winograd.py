"""Plans a convolution by Winograd's minimal filters, which trade multiplications for additions.

Weights that they would wrong are told here; such inputs are, as they come, in csrc/simd/isa/winograd_fallback.h.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from opgraph.dtypes import Array
from opgraph.kernels.cpu.extension import native
from opgraph.kernels.cpu.simd import direct
from opgraph.kernels.cpu.simd.algorithms import (
    CACHE_BYTES,
    Algorithm,
    Panel,
    cut_into_panels,
    even_block,
    mean_width,
    pack_panels,
    product_cycles,
    share_out,
    whole_vectors,
)
from opgraph.kernels.cpu.simd.instruction_sets import instruction_set
from opgraph.kernels.cpu.simd.layers import Axis, Layer
from opgraph.kernels.weights import any_is_whole
from opgraph.shape_inference.tracing import smaller

_FEWEST_CHANNELS = 8
_LARGEST_WEIGHT = 2.0**32  # with the largest input that the kernel transforms, no sum overflows
_CYCLES_PER_POINT = 2.5  # to transform one vector, into the products or out of them


class _Tile(NamedTuple):
    """The minimal filter along one axis."""

    outputs: int
    finite_points: tuple[float, ...]

    @property
    def points(self) -> int:
        return len(self.finite_points) + 1

    @property
    def taps(self) -> int:
        return self.points - self.outputs + 1

    def count(self, axis: Axis) -> int:
        """Return how many tiles cover an axis, in all of the interleaved pictures that dilation makes."""
        whole, rest = divmod(axis.outputs, self.outputs * axis.dilation)
        return whole * axis.dilation + smaller(rest, axis.dilation)

    def weight_transform(self) -> Array:
        """Return [point, tap]: the powers of each point, over the product of its distances to the others."""
        points = np.array(self.finite_points)
        distances = (points[:, None] - points + np.eye(len(points))).prod(axis=1, keepdims=True)
        return np.vstack([points[:, None] ** np.arange(self.taps) / distances, np.eye(self.taps)[-1]])


class _Winograd(NamedTuple):
    panels: list[Panel]
    variant: int
    block_tiles: int
    depth: int


_VARIANTS = [(_Tile(*down), _Tile(*across)) for down, across in native.simd.winograd_variants()]


def plans(layer: Layer, threads: int) -> Iterator[Algorithm]:
    """Yield an algorithm for each size of tile that suits the layer."""
    vertical, horizontal = layer.vertical, layer.horizontal
    if vertical.stride == horizontal.stride == 1 and layer.channels >= _FEWEST_CHANNELS * layer.groups:
        for variant, (down, across) in enumerate(_VARIANTS):
            if (down.taps, across.taps) == (vertical.taps, horizontal.taps):
                yield _plan(layer, variant, threads)


def suits_weights(layer: Layer) -> bool:
    """Return whether no filter has more to lose than its last digits.

    One of whole numbers gives whole numbers, and one whose weights share a sign keeps the sign of its inputs.
    """
    weights = layer.weights
    assert weights is not None

    def judge(values: Array) -> bool:
        filters = weights.arrange(values)
        low, high = filters.min((1, 2, 3)), filters.max((1, 2, 3))
        are_moderate = (np.maximum(-low, high) < _LARGEST_WEIGHT).all()
        return bool(are_moderate and ((low < 0) == (high > 0)).all()) and not any_is_whole(filters)

    return weights.constant.form(("suits winograd", weights.shape), judge)


def _plan(layer: Layer, variant: int, threads: int) -> Algorithm:
    down, across = _VARIANTS[variant]
    points, depth, isa = down.points * across.points, layer.channels // layer.groups, instruction_set()
    tiles = layer.images * down.count(layer.vertical) * across.count(layer.horizontal)
    panels = cut_into_panels(layer, points * depth)
    channels, width = whole_vectors(layer.channels), mean_width(panels)

    def cycles(tile_count: int, panel_count: int) -> float:
        transforms = tile_count * _CYCLES_PER_POINT * (channels + panel_count * width) / isa.lanes
        return points * transforms + product_cycles(tile_count, depth, panel_count * width, points)

    parts, estimate = share_out(tiles, len(panels), threads, cycles)
    # A block should stay in the cache. But weights that do not are read again for each, so it must not be short then.
    weight_bytes, tile_bytes = 4 * points * depth * layer.filters, 4 * points * (channels + int(width))
    short_block = 12 if width > 3 * isa.lanes or isa.lanes < 16 else 16  # two register blocks
    long_block = max(CACHE_BYTES * 2 // 3 // tile_bytes, 30 if weight_bytes < 3 * CACHE_BYTES else 64)
    block = short_block if weight_bytes < CACHE_BYTES * 0.6 else long_block
    block = even_block(parts[-1].end - parts[-1].begin, block)
    fill = partial(native.simd.winograd_weights, _weight_transform(variant))
    weights = partial(pack_panels, layer, ("winograd", variant), panels, points * depth, fill, threads)
    name = f"simd winograd F({down.outputs}x{across.outputs}, {down.taps}x{across.taps})"
    method = _Winograd(panels, variant, block, depth)
    return Algorithm(name, layer, method, weights, parts, estimate, direct_weights=partial(direct.pack, layer, threads))


@cache
def _weight_transform(variant: int) -> Array:
    """Return [point, tap] for both axes together. The kernel numbers a tile's points column by column."""
    down, across = (tile.weight_transform() for tile in _VARIANTS[variant])
    return np.einsum("ia,jb->jiab", down, across).reshape(len(down) * len(across), -1)  # type: ignore[no-any-return]
