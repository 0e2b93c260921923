"""Sparse and ragged tensors."""

import numpy as np

from tensorflow_oracle.drawing import INDEXES, MOVABLE, NUMBERS, case


def _sparse(d, shape, dtype):
    coordinates = np.argwhere(d.array(shape, bool))
    return coordinates, d.array(len(coordinates), dtype), np.array(shape, "int64")


@case("SparseToDense")
def to_dense(d):
    coordinates, values, shape = _sparse(d, d.shape(1), d.choice(MOVABLE))
    coordinates = coordinates[:, 0] if len(shape) == 1 and d.chance(0.5) else coordinates
    values = d.array((), values.dtype) if d.chance(0.3) else values
    return d.call(
        coordinates, np.maximum(shape - d.chance(0.1), 1), values, d.array((), values.dtype), validate_indices=d.flag()
    )


@case("SparseTensorDenseAdd")
def add_to_dense(d):
    shape, dtype = d.shape(1), d.choice(NUMBERS)
    return d.call(*_sparse(d, shape, dtype), d.array(shape[::-1] if d.chance(0.2) else shape, dtype))


@case("SparseTensorDenseMatMul")
def times_dense(d):
    (rows, inner, columns), dtype, flip_a, flip_b = d.shape(3, 3), d.choice(NUMBERS), d.flag(), d.flag()
    dense = d.array((columns, inner) if flip_b else (inner, columns), dtype)
    return d.call(
        *_sparse(d, (inner, rows) if flip_a else (rows, inner), dtype), dense, adjoint_a=flip_a, adjoint_b=flip_b
    )


@case("SparseReshape")
def reshape(d):
    coordinates, _, shape = _sparse(d, d.shape(1), bool)
    return d.call(coordinates, shape, np.array(d.choice([shape[::-1], [-1], [-1, shape[0]], [2, -1]]), "int64"))


@case("SparseReorder", "SparseFillEmptyRows")
def reorder(d):
    coordinates, values, shape = _sparse(d, d.shape(1), d.choice(MOVABLE))
    fill = [d.array((), values.dtype)] * (d.op == "SparseFillEmptyRows")
    return d.call(d.rng.permutation(coordinates), values, shape, *fill)


@case("SparseDenseCwiseAdd", "SparseDenseCwiseMul", "SparseDenseCwiseDiv")
def combine_with_dense(d):
    shape, dtype = d.shape(1, least=1), d.choice(NUMBERS)
    dense = d.array([1 if d.chance(0.3) else size for size in shape[d.int(0, len(shape)) :]], dtype)
    return d.call(*_sparse(d, shape, dtype), dense + (dense == 0))


@case("SparseReduceSum")
def sum_over_axes(d):
    shape = d.shape(1, least=1)
    return d.call(*_sparse(d, shape, d.choice(NUMBERS)), d.axes(len(shape)), keep_dims=d.flag())


@case("SparseSlice")
def take_slice(d):
    shape = d.shape(1)
    return d.call(*_sparse(d, shape, d.choice(MOVABLE)), *(d.positions(len(shape), most, "int64") for most in (3, 5)))


@case("SparseConcat")
def concat(d):
    first, dtype = d.shape(1), d.choice(MOVABLE)
    axis = d.axis(len(first))
    shapes = [np.where(np.arange(len(first)) == axis % len(first), d.size(), first) for _ in range(d.int(2, 3))]
    parts = zip(*(_sparse(d, shape, dtype) for shape in shapes), strict=True)
    return d.call(*(array for arrays in parts for array in arrays), concat_dim=axis)


@case("RaggedRange")
def ragged_range(d):
    dtype, rows = d.choice(NUMBERS), d.size()
    starts, limits = (d.array(d.choice([(), rows]), dtype) for _ in range(2))
    steps = np.array(d.rng.choice([1, 2, 3, -1, -2], d.choice([(), rows]))).astype(dtype)
    return d.call(starts, limits, steps, Tsplits=d.choice([None, *INDEXES]))


def _ragged(d):
    """Return the row splits of each level, and the values."""
    count, levels, dtype = d.size(), [], d.choice(INDEXES)
    for _ in range(d.int(1, 2)):
        levels.append(np.cumsum([0, *d.positions(count, 4)], dtype=dtype))
        count = levels[-1][-1]
    return levels, d.array((count, *d.shape(0, 1, least=1)), d.choice(MOVABLE))


@case("RaggedGather")
def ragged_gather(d):
    levels, values = _ragged(d)
    indexes = d.positions(d.shape(0, 2), len(levels[0]) - 1, stray=0.1)
    return d.call(*levels, values, indexes, OUTPUT_RAGGED_RANK=len(levels) + indexes.ndim - 1)


@case("RaggedTensorToTensor")
def ragged_to_dense(d):
    levels, values = _ragged(d)
    partitions, kinds = [], []
    for splits in levels:
        rows = np.arange(len(splits) - 1, dtype=splits.dtype)
        by_rows = [("VALUE_ROWIDS", np.repeat(rows, np.diff(splits)))]
        counted = [] if kinds else [("FIRST_DIM_SIZE", np.array(len(rows), splits.dtype))]
        for kind, partition in d.choice([[("ROW_SPLITS", splits)], counted + by_rows]):
            kinds.append(kind)
            partitions.append(partition)
    shape = [d.choice([-1, d.size()]) for _ in range(len(levels) + values.ndim)] if d.chance(0.6) else -1
    fill = d.array(values.shape[1:] if shape == -1 and d.chance(0.5) else (), values.dtype)
    return d.call(d.index(shape), values, fill, *partitions, row_partition_types=kinds)


@case("RaggedTensorToSparse")
def ragged_to_sparse(d):
    levels, values = _ragged(d)
    return d.call(*levels, values)


@case("RaggedBincount", "SparseBincount")
def count_in_rows(d):
    shape, dtype = d.shape(1 + d.op.startswith("Ragged"), 2, least=1), d.choice(INDEXES)
    coordinates, weights, sizes = _sparse(d, shape, d.choice(["float32", "int64"]))
    numbers, size = d.positions(len(weights), 6, dtype, stray=0.1), d.index(d.int(1, 6), dtype)
    weights = weights[: d.choice([0, None])]
    if d.op == "SparseBincount":
        return d.call(coordinates, numbers, sizes, size, weights, binary_output=d.flag())
    splits = np.searchsorted(coordinates[:, 0], np.arange(shape[0] + 1))
    return d.call(splits, numbers, size, weights, binary_output=d.flag())
