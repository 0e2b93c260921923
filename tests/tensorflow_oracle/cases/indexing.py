"""Gathers and scatters."""

import math

import numpy as np

from tensorflow_oracle.drawing import ANY, INDEXES, MOVABLE, case


@case("Gather", "GatherV2")
def gather(d):
    x, dtype = d.array(d.shape(1), d.choice(MOVABLE)), d.choice([np.int16, *INDEXES])
    if not x.size:
        return d.call(x, d.positions(0, 1, dtype), *[0] * (d.op == "GatherV2"))
    if d.op == "Gather":
        return d.call(x, d.positions(d.shape(0, 2), len(x), dtype, stray=0.1), validate_indices=d.flag())
    axis = d.axis(x.ndim)
    batch, picks = x.shape[: d.int(0, axis % x.ndim)], d.shape(0, 2)
    batch_dims = -len(picks) if picks and d.chance(0.3) else len(batch) or None
    return d.call(x, d.positions(batch + picks, x.shape[axis], dtype, stray=0.1), d.index(axis), batch_dims=batch_dims)


@case("GatherNd", lenient="params is empty")
def gather_nd(d):
    x = d.array(d.shape(1), d.choice(MOVABLE))
    depth = d.int(0, x.ndim)
    return d.call(x, d.positions((*d.shape(0, 2), depth), np.array(x.shape[:depth], int), stray=0.15))


@case("ScatterNd", lenient="empty output")
@case(*(f"TensorScatter{word}" for word in ("Update", "Add", "Sub", "Min", "Max")), lenient="empty output")
def scatter(d):
    x, picks = d.array(d.shape(1), d.choice(MOVABLE if "Update" in d.op else ANY)), d.shape(1, 2)
    depth = d.int(1, x.ndim)
    indexes = d.positions((*picks, depth), x.shape[:depth], stray=0.15)
    updates = d.array(picks + x.shape[depth:], x.dtype)
    return (
        d.call(indexes, updates, d.index(x.shape, indexes.dtype))
        if d.op == "ScatterNd"
        else d.call(x, indexes, updates)
    )


@case("OneHot")
def one_hot(d):
    indexes, dtype = d.array(d.shape(), d.choice([np.uint8, np.int8, *INDEXES])), d.choice(MOVABLE)
    axis = d.choice([None, d.int(-1, indexes.ndim)])
    return d.call(indexes, d.size(most=8), d.array((), dtype, special=True), d.array((), dtype), axis=axis)


@case("InvertPermutation")
def invert_permutation(d):
    size = d.size(most=6)
    return d.call(d.rng.permutation(size).astype(d.choice(INDEXES)) if d.chance(0.8) else d.positions(size, size + 1))


@case("UnravelIndex")
def unravel_index(d):
    sizes = d.shape(1, least=1)
    indexes = d.positions(d.shape(0, 1, least=1), math.prod(sizes))
    return d.call(indexes + math.prod(sizes) * d.chance(0.1), d.index(sizes, indexes.dtype))


@case("DynamicPartition")
def partition(d):
    x, count = d.array(d.shape(), d.choice(MOVABLE)), d.int(1, 3)
    return d.call(x, d.positions(x.shape[: d.int(0, x.ndim)], count, "int32", stray=0.1), num_partitions=count)


@case("DynamicStitch", "ParallelDynamicStitch")
def stitch(d):
    shapes, rest, dtype = [d.shape(0, 2) for _ in range(d.int(1, 3))], d.shape(0, 2), d.choice(MOVABLE)
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    # A row that no index names is undefined, and so is the order of the parallel op's writes.
    rows = d.rng.permutation(ends[-1]).astype("int32") // (d.int(1, 2) if d.op == "DynamicStitch" else 1)
    indexes = [part.reshape(shape) for part, shape in zip(np.split(rows, ends[:-1]), shapes, strict=True)]
    return d.call(*indexes, *(d.array(shape + rest, dtype) for shape in shapes))
