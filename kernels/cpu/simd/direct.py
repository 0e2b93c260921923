"""Plans a layer as a matrix product of its windows with its filters."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from opgraph.dtypes import BFLOAT16, Array
from opgraph.kernels.cpu.extension import native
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

_WEIGHT_ROOMS = native.simd.first_cache_bytes() * 2 // 3, CACHE_BYTES // 6  # bytes, in each level of the cache
_MOST_DEPTH = 1024  # A longer sum would lose digits.
_ROWS_IN_REGISTERS = 6  # With no more pixels, each weight is read only once.
_LONG_BLOCK = 256  # pixels
_LONE_VECTOR_COST = 1.3  # beside that of each in a wider panel: its product waits for the loads of the inputs
_SHORT_BLOCK = 96  # pixels


class _Direct(NamedTuple):
    panels: list[Panel]
    runs: list[tuple[int, int]]
    runs_at_once: int
    block_pixels: int
    copied_units: int
    bfloat16: bool
    fold: int


def plan(layer: Layer, threads: int, bfloat16: bool = False) -> Algorithm:
    """Return the direct algorithm, which computes any layer with weights. `bfloat16` allows narrowing the factors."""
    narrow = bfloat16 and instruction_set().bfloat16 and _gains_from_bfloat16(layer)
    units = _units(layer, narrow)
    is_copied = narrow or layer.is_padded or layer.scale is not None
    depth = layer.taps * units // layer.groups
    fold = 1 if narrow else _best_fold(layer)
    panels = cut_into_panels(layer, depth, fold)
    width = mean_width(panels, fold)
    inputs_per_pixel = layer.vertical.stride * layer.horizontal.stride * layer.channels

    def cycles(pixels: int, panel_count: int) -> float:
        return product_cycles(pixels, depth, panel_count * width) + pixels * inputs_per_pixel / 4

    parts, estimate = share_out(layer.pixels, len(panels), threads, cycles)
    largest = parts[-1]
    pixels, columns = largest.end - largest.begin, largest.end_column - largest.first_column
    block = _block_pixels(layer, units, is_copied, weight_bytes=4 * depth * width * columns)
    at_once = _depth_at_once(pixels, depth, width)
    runs = _runs(layer, units // layer.groups, units if is_copied else layer.x_pitch, at_once, fold)
    runs_at_once = even_block(len(runs), at_once // runs[0][1])
    method = _Direct(panels, runs, runs_at_once, even_block(pixels, block), units if is_copied else 0, narrow, fold)
    name = "simd direct bfloat16" if narrow else "simd direct"
    return Algorithm(name, layer, method, partial(pack, layer, threads, narrow, fold), parts, estimate)


def pack(layer: Layer, threads: int, narrow: bool = False, fold: int = 1) -> Tensor:
    """Return the weights in panels of [row, column, channel, filter]."""
    depth = layer.taps * _units(layer, narrow) // layer.groups
    fill = _fill_pairs if narrow else partial(_fill, fold=fold)
    return pack_panels(layer, ("direct", narrow, fold), cut_into_panels(layer, depth, fold), depth, fill, threads, fold)


def _best_fold(layer: Layer) -> int:
    """Return how many lanes each filter should take. See `struct Direct`."""
    isa, channels = instruction_set(), layer.channels // layer.groups

    def cost(fold: int) -> float:
        vectors = ceil_div(layer.filters // layer.groups * fold, isa.lanes)
        products = max(vectors, _LONE_VECTOR_COST) * layer.taps * channels / fold
        return products if fold == 1 else 1.03 * products + 3 * ceil_div(vectors, 2) + 3 * (fold == 4)

    return min((fold for fold in (1, 2, 4) if 4 * fold <= isa.lanes and channels % fold == 0), key=cost)


def _depth_at_once(pixels: int, depth: int, width: float) -> int:
    """Return the depth that all of a block's pixels go through, while as many weights again are prefetched.

    Few pixels wait for their weights, and wait least if those come in short pieces, which fit the first-level cache.
    Each further piece costs a pass over the sums, so others take long ones.
    """
    short, long = (min(int(room / (4 * width)) // 16 * 16, _MOST_DEPTH) for room in _WEIGHT_ROOMS)
    return short if depth > 2 * short and _ROWS_IN_REGISTERS < pixels <= _SHORT_BLOCK else long


def _units(layer: Layer, narrow: bool) -> int:
    """Return the room, in floats, that a pixel's channels take."""
    return ceil_div(layer.channels, 2) if narrow else layer.channels


def _gains_from_bfloat16(layer: Layer) -> bool:
    """Return whether each input is used often enough to repay converting it."""
    return layer.groups == 1 and layer.filters >= 16 and (layer.channels >= 8 or layer.taps >= 25)


def _runs(layer: Layer, units: int, pitch: int, longest: int, fold: int) -> list[tuple[int, int]]:
    """Return the offset and length of each stretch of a window that lies in one piece."""
    vertical, horizontal = layer.vertical, layer.horizontal
    rows = [tap * vertical.dilation * horizontal.padded * pitch for tap in range(vertical.taps)]
    if horizontal.dilation == 1 and pitch == units:
        starts, length = rows, horizontal.taps * units
    else:
        starts = [row + tap * horizontal.dilation * pitch for row in rows for tap in range(horizontal.taps)]
        length = units
    piece = even_block(length // fold, longest // fold) * fold
    return [(start + done, min(piece, length - done)) for start in starts for done in range(0, length, piece)]


def _block_pixels(layer: Layer, units: int, is_copied: bool, weight_bytes: float) -> int:
    """Return how many pixels go through all the panels together."""
    vertical, horizontal = layer.vertical, layer.horizontal
    fitting = max(CACHE_BYTES // 3 // (4 * units * min(layer.taps, vertical.stride * horizontal.stride)), 24)
    # Weights that overflow the cache are read again for each block. Other layers do best with a block's results in it.
    if weight_bytes > CACHE_BYTES / 2:
        block = min(fitting if is_copied else max(fitting, _LONG_BLOCK), 1024)
    else:
        block = min(fitting, _SHORT_BLOCK)
    if is_copied:  # each block copies the rows below its own too
        block = larger(block, 2 * (vertical.taps - 1) * vertical.dilation * horizontal.outputs // vertical.stride)
    return block


def _fill(filters: Array, panel: Array, fold: int = 1) -> None:
    folded = filters.reshape(*filters.shape[:2], -1, fold, filters.shape[3]).swapaxes(3, 4)
    panel.reshape(folded.shape)[...] = folded


def _fill_pairs(filters: Array, panel: Array) -> None:
    """Put each two channels side by side as bfloat16, in the room of one float."""
    halves = np.zeros((*filters.shape[:2], ceil_div(filters.shape[2], 2) * 2, filters.shape[3]), np.uint32)
    halves[:, :, : filters.shape[2]] = filters.astype(BFLOAT16).view(np.uint16)
    _fill(halves[:, :, ::2] | halves[:, :, 1::2] << 16, panel.view(np.uint32))
