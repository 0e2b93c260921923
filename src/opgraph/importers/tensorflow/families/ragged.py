"""Ops on ragged tensors, whose values are cut into rows by one vector of splits for each level."""

from opgraph import ops
from opgraph.dtypes import INT64
from opgraph.graph.value import Value
from opgraph.importers.operands import (
    as_dtype,
    as_int64,
    as_scalar,
    as_vector,
    counting,
    dtype_of,
    joined,
    one_past_largest,
    size_of,
)
from opgraph.importers.tensorflow.families.sequences import steps_between
from opgraph.importers.tensorflow.translation import TfNode, translates
from opgraph.importers.untranslated import Untranslatable


def _splits(lengths: Value) -> Value:
    return ops.pad(ops.cumsum(lengths), widths=[(1, 0)])


def _rows_and_columns(splits: Value) -> tuple[Value, Value]:
    """Return the row of each value, and its place in that row."""
    places = counting(splits[-1])
    rows = ops.search_sorted(splits[1:], places, inclusive=True)
    return rows, places - ops.gather(splits, rows)


@translates("RaggedRange")
def ragged_range(node: TfNode, starts: Value, limits: Value, steps: Value) -> list[Value]:
    lengths = as_vector(ops.maximum(steps_between(starts, limits, steps), 0))
    splits = _splits(lengths)
    rows, columns = _rows_and_columns(splits)
    start, step = (ops.gather(ops.broadcast_to(x, ops.shape_of(lengths)), rows) for x in (starts, steps))
    return [as_dtype(splits, node.attr("Tsplits", INT64)), start + ops.cast(columns, dtype_of(starts)) * step]


@translates("RaggedGather")
def gather(node: TfNode, *inputs: Value) -> list[Value]:
    *levels, values, indexes = inputs
    node.ignore("PARAMS_RAGGED_RANK")
    shape, picked = ops.shape_of(indexes), as_vector(indexes)
    level_count = node.count("OUTPUT_RAGGED_RANK")
    even_levels = range(1, level_count - len(levels) + 1)
    results = [counting(ops.reduce_prod(shape[:axis]) + 1) * shape[axis] for axis in even_levels]
    for splits in map(as_int64, levels):
        starts = ops.gather(splits[:-1], picked)
        results.append(_splits(ops.gather(splits[1:], picked) - starts))
        rows, columns = _rows_and_columns(results[-1])
        picked = ops.gather(starts, rows) + columns
    results = results[len(results) - level_count :]  # a lone index takes the first level away
    return [*(as_dtype(splits, dtype_of(levels[0])) for splits in results), ops.gather(values, picked)]


@translates("RaggedTensorToTensor")
def to_dense(node: TfNode, shape: Value, values: Value, fill: Value, *partitions: Value) -> Value:
    node.ignore("num_row_partition_tensors")
    kinds, levels = list(node.attr("row_partition_types")), list(map(as_int64, partitions))
    if kinds[0] == "FIRST_DIM_SIZE":
        row_count, kinds, levels = as_scalar(levels[0]), kinds[1:], levels[1:]
    else:
        row_count = size_of(levels[0], 0) - 1
    sizes, coordinates = [row_count], counting(row_count)[:, None]
    for kind, level in zip(kinds, levels, strict=True):
        if kind not in ("ROW_SPLITS", "VALUE_ROWIDS"):
            raise Untranslatable(f"a row partition of the type {kind} is not supported")
        splits = level if kind == "ROW_SPLITS" else ops.search_sorted(level, counting(size_of(coordinates, 0) + 1))
        rows, columns = _rows_and_columns(splits)
        sizes.append(one_past_largest(columns))
        coordinates = ops.concat([ops.gather(coordinates, rows), columns[:, None]], 1)
    # A size of -1, or a lone -1 for all of them, asks for the least that holds the values.
    wanted = ops.where(shape < 0, joined(*sizes, ops.shape_of(values)[1:]), as_int64(shape))
    kept = ops.nonzero(ops.reduce_all(coordinates < wanted[: len(sizes)], 1))[:, 0]
    return ops.scatter_nd(ops.broadcast_to(fill, wanted), ops.gather(coordinates, kept), ops.gather(values, kept))
