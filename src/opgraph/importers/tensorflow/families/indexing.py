"""Ops that read or write elements by position."""

from opgraph import ops
from opgraph.graph.value import Value
from opgraph.importers.tensorflow.operands import as_int64, dtype_of, rank_of
from opgraph.importers.tensorflow.translation import TfNode, translates


def _as_indexes(indexes: Value) -> Value:
    return indexes if dtype_of(indexes).name in ("int32", "int64") else as_int64(indexes)


@translates("Gather", "GatherV2")
def gather(node: TfNode, x: Value, indexes: Value, axis: Value | int = 0) -> Value:
    node.ignore("validate_indices")
    batch_dims = node.attr("batch_dims", 0)
    batch_dims = batch_dims + rank_of(indexes) if batch_dims < 0 else batch_dims
    return ops.gather(x, _as_indexes(indexes), axis=axis, batch_dims=batch_dims)
