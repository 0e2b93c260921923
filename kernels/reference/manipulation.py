"""Ops that move elements without computing on them."""

import builtins
import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from opgraph.dtypes import Array, accumulator, zero_of
from opgraph.errors import Error

Ints = tuple[int, ...]
Pairs = tuple[tuple[int, int], ...]


def identity(x: Array) -> Array:
    return x


def reshape(x: Array, *, shape: Ints) -> Array:
    if 0 in shape and shape.count(-1) == 1:
        free = math.prod(size for size in x.shape if size) // math.prod(size for size in shape if size > 0)
        shape = tuple(free if size == -1 else size for size in shape)
    return x.reshape(shape)


def squeeze(x: Array, *, axis: Ints | None) -> Array:
    return np.squeeze(x, axis)


def expand_dims(x: Array, *, axis: Ints) -> Array:
    return np.expand_dims(x, axis)


def transpose(x: Array, *, axes: Ints | None) -> Array:
    return np.transpose(x, axes)


def broadcast_to(x: Array, *, shape: Ints) -> Array:
    return np.broadcast_to(x, shape)


def concat(*xs: Array, axis: int) -> Array:
    return np.concatenate(xs, axis)


def stack(*xs: Array, axis: int) -> Array:
    return np.stack(xs, axis)


def split(x: Array, *, sizes: Ints, axis: int) -> list[Array]:
    if list(sizes).count(-1) > 1:
        raise Error("only one size can be left to follow from the others")
    lengths = [x.shape[axis] - sum(sizes) - 1 if size == -1 else size for size in sizes]
    return np.split(x, np.cumsum(lengths[:-1], dtype=int).tolist(), axis)


def _slices(shape: Ints, start: Ints, size: Ints, step: Ints) -> tuple[Any, ...]:
    if any(count and first not in range(length) for length, first, count in zip(shape, start, size, strict=True)):
        raise Error("a slice starts outside its axis")  # Python would move it inside
    ends = [first + count * by for first, count, by in zip(start, size, step, strict=True)]
    return (*(builtins.slice(a, None if b < 0 else b, by) for a, b, by in zip(start, ends, step, strict=True)), ...)


def slice(x: Array, *, start: Ints, size: Ints, step: Ints) -> Array:
    return np.asarray(x[_slices(x.shape, start, size, step)])


def unslice(x: Array, *, shape: Ints, start: Ints, step: Ints) -> Array:
    y = np.zeros_like(x, shape=shape)
    target = y[_slices(shape, start, x.shape, step)]
    target[...] = x.reshape(target.shape)
    return y


def subscript(x: Array, *, form: str, start: Ints, stop: Ints, step: Ints) -> Array:
    words = form.split()
    key = [
        {"new": None, "...": ..., "a": a}[word]
        if ":" not in word
        else builtins.slice(a if "a" in word else None, b if "b" in word else None, by)
        for word, a, b, by in zip(words, start, stop, step, strict=True)
    ]
    return x[tuple(key) if "..." in words else (*key, ...)]


def pad(x: Array, fill: Array | None, *, widths: Pairs, mode: Any) -> Array:
    if mode != "constant":
        # NumPy would go on mirroring beyond the far edge, where frameworks disagree.
        images = (len(range(mode == "reflect", size)) for size in x.shape)
        if fill is not None or any(max(pair) > image for pair, image in zip(widths, images, strict=True)):
            raise Error("a mirror takes no fill, and shows no more than the axis holds")
        return np.pad(x, widths, mode) if widths else x
    y = np.empty_like(x, shape=[size + sum(pair) for size, pair in zip(x.shape, widths, strict=True)])
    y[...] = zero_of(x.dtype) if fill is None else fill.reshape(())
    y[_slices(y.shape, tuple(before for before, _ in widths), x.shape, (1,) * x.ndim)] = x
    return y


def _gather_key(shape: Ints, indexes: Array, axis: int, batch_dims: int) -> tuple[Ints, tuple[Any, ...]]:
    """Return a shape of (batch, before, axis, after), and the key that picks (batch, index, before, after) from it."""
    axis = normalize_axis_index(axis, len(shape))
    if batch_dims > axis or indexes.shape[:batch_dims] != shape[:batch_dims]:
        raise Error("the batch axes do not pair up")
    indexes = indexes.astype(np.int64)
    if (outside := indexes[(indexes < 0) | (indexes >= shape[axis])]).size:
        raise Error(f"the index {outside[0]} is outside an axis of size {shape[axis]}")
    batch = math.prod(shape[:batch_dims])
    folded = (batch, math.prod(shape[batch_dims:axis]), shape[axis], math.prod(shape[axis + 1 :]))
    rows = indexes.reshape(batch, math.prod(indexes.shape[batch_dims:]))
    return folded, (np.arange(batch)[:, None], builtins.slice(None), rows)


def gather(x: Array, indexes: Array, *, axis: int, batch_dims: int) -> Array:
    folded, key = _gather_key(x.shape, indexes, axis, batch_dims)
    picked = np.swapaxes(x.reshape(folded)[key], 1, 2)
    axis %= x.ndim
    return np.reshape(picked, (*x.shape[:axis], *indexes.shape[batch_dims:], *x.shape[axis + 1 :]))


def gather_grad(dy: Array, indexes: Array, *, shape: Ints, axis: int, batch_dims: int) -> Array:
    folded, key = _gather_key(shape, indexes, axis, batch_dims)
    dx = np.zeros(folded, accumulator(dy.dtype))
    if dy.shape != gather(dx.reshape(shape), indexes, axis=axis, batch_dims=batch_dims).shape:
        raise Error("dy does not have the shape that gather gives")
    np.add.at(dx, key, np.swapaxes(dy.reshape(*folded[:2], key[2].shape[1], folded[3]), 1, 2).astype(dx.dtype))
    return dx.reshape(shape).astype(dy.dtype)


def space_to_batch(x: Array, *, block: Ints, widths: Pairs) -> Array:
    count, rest = len(block), x.shape[1 + len(block) :]
    x = pad(x, None, widths=((0, 0), *widths, *[(0, 0)] * len(rest)), mode="constant")
    outer = [size // by for size, by in zip(x.shape[1:], block, strict=False)]
    x = x.reshape((len(x), *(size for pair in zip(outer, block, strict=True) for size in pair), *rest))
    order = [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count, 2), *range(2 * count + 1, x.ndim)]
    return x.transpose(order).reshape((len(x) * math.prod(block), *outer, *rest))


def batch_to_space(x: Array, *, block: Ints, widths: Pairs) -> Array:
    count, batch = len(block), len(x) // math.prod(block)
    outer, rest = x.shape[1 : 1 + count], x.shape[1 + count :]
    x = x.reshape((*block, batch, *outer, *rest))
    order = [count, *(axis for place in range(count) for axis in (count + 1 + place, place))]
    full = [size * by for size, by in zip(outer, block, strict=True)]
    x = x.transpose([*order, *range(2 * count + 1, x.ndim)]).reshape((batch, *full, *rest))
    return x[:, *(builtins.slice(before, size - after) for size, (before, after) in zip(full, widths, strict=True))]
