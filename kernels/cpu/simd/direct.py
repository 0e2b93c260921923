"""Plans a layer as a matrix product of its windows with its filters."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from opgraph.dtypes import BFLOAT16, Array
from opgraph.kernels.cpu.simd.algorithms import (
    CACHE_BYTES,
    Algorithm,
    Panel,
    ceil_div,
    cut_into_panels,
    even_block,
    mean_width,
    pack_panels,
    product_cycles,
    share_out,
)
from opgraph.kernels.cpu.simd.instruction_sets import instruction_set
from opgraph.kernels.cpu.simd.layers import Layer
from opgraph.kernels.tasks import Tensor
from opgraph.shape_inference.tracing import larger

_DEPTH_AT_ONCE = 512  # a panel of this depth and the next, which is being prefetched, take a quarter of the cache
_SHORT_BLOCK = 96  # pixels


class _Direct(NamedTuple):
    panels: list[Panel]
    runs: list[tuple[int, int]]
    runs_at_once: int
    block_pixels: int
    copied_units: int
    bfloat16: bool


def plan(layer: Layer, threads: int, bfloat16: bool = False) -> Algorithm:
    """Return the direct algorithm, which computes any layer with weights. `bfloat16` allows narrowing the factors."""
    narrow = bfloat16 and instruction_set().bfloat16 and _gains_from_bfloat16(layer)
    units = _units(layer, narrow)
    is_copied = narrow or layer.is_padded or layer.scale is not None
    depth = layer.taps * units // layer.groups
    panels = cut_into_panels(layer, depth)
    width = mean_width(panels)
    inputs_per_pixel = layer.vertical.stride * layer.horizontal.stride * layer.channels

    def cycles(pixels: int, panel_count: int) -> float:
        return product_cycles(pixels, depth, panel_count * width) + pixels * inputs_per_pixel / 4

    parts, estimate = share_out(layer.pixels, len(panels), threads, cycles)
    largest = parts[-1]
    pixels, columns = largest.end - largest.begin, largest.end_column - largest.first_column
    block = _block_pixels(layer, units, is_copied, weight_bytes=4 * depth * width * columns)
    runs = _runs(layer, units // layer.groups, pitch=units if is_copied else layer.x_pitch)
    runs_at_once = even_block(len(runs), _DEPTH_AT_ONCE // runs[0][1])
    method = _Direct(panels, runs, runs_at_once, even_block(pixels, block), units if is_copied else 0, narrow)
    name = "simd direct bfloat16" if narrow else "simd direct"
    return Algorithm(name, layer, method, partial(pack, layer, narrow), parts, estimate)


def pack(layer: Layer, narrow: bool = False) -> Tensor:
    """Return the weights in panels of [row, column, channel, filter]."""
    depth = layer.taps * _units(layer, narrow) // layer.groups
    fill = _fill_pairs if narrow else _fill
    return pack_panels(layer, ("direct", narrow), cut_into_panels(layer, depth), depth, fill)


def _units(layer: Layer, narrow: bool) -> int:
    """Return the room, in floats, that a pixel's channels take."""
    return ceil_div(layer.channels, 2) if narrow else layer.channels


def _gains_from_bfloat16(layer: Layer) -> bool:
    """Return whether each input is used often enough to repay converting it."""
    return layer.groups == 1 and layer.filters >= 16 and (layer.channels >= 8 or layer.taps >= 25)


def _runs(layer: Layer, units: int, pitch: int) -> list[tuple[int, int]]:
    """Return the offset and length of each stretch of a window that lies in one piece."""
    vertical, horizontal = layer.vertical, layer.horizontal
    rows = [tap * vertical.dilation * horizontal.padded * pitch for tap in range(vertical.taps)]
    if horizontal.dilation == 1 and pitch == units:
        starts, length = rows, horizontal.taps * units
    else:
        starts = [row + tap * horizontal.dilation * pitch for row in rows for tap in range(horizontal.taps)]
        length = units
    piece = even_block(length, _DEPTH_AT_ONCE)
    return [(start + done, min(piece, length - done)) for start in starts for done in range(0, length, piece)]


def _block_pixels(layer: Layer, units: int, is_copied: bool, weight_bytes: float) -> int:
    """Return how many pixels go through all the panels together."""
    vertical, horizontal = layer.vertical, layer.horizontal
    fitting = max(CACHE_BYTES // 3 // (4 * units * min(layer.taps, vertical.stride * horizontal.stride)), 24)
    # Weights that overflow the cache are read again for each block. Other layers do best with a block's results in it.
    block = min(fitting, 1024) if weight_bytes > CACHE_BYTES / 2 else min(fitting, _SHORT_BLOCK)
    if is_copied:  # each block copies the rows below its own too
        block = larger(block, 2 * (vertical.taps - 1) * vertical.dilation * horizontal.outputs // vertical.stride)
    return block


def _fill(filters: Array, panel: Array) -> None:
    panel.reshape(filters.shape)[...] = filters


def _fill_pairs(filters: Array, panel: Array) -> None:
    """Put each two channels side by side as bfloat16, in the room of one float."""
    halves = np.zeros((*filters.shape[:2], ceil_div(filters.shape[2], 2) * 2, filters.shape[3]), np.uint32)
    halves[:, :, : filters.shape[2]] = filters.astype(BFLOAT16).view(np.uint16)
    _fill(halves[:, :, ::2] | halves[:, :, 1::2] << 16, panel.view(np.uint32))
