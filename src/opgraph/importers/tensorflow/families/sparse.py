"""Ops on sparse tensors, each of which is its coordinates, its values and its shape."""

from opgraph import ops
from opgraph.graph.value import Value
from opgraph.importers.tensorflow.operands import (
    as_int64,
    as_scalar,
    filled_like,
    require,
    size_of,
)
from opgraph.importers.tensorflow.translation import TfNode, translates


def _strides(shape: Value) -> Value:
    return ops.cumprod(shape, exclusive=True, reverse=True)


def _row_major_positions(coordinates: Value, shape: Value) -> Value:
    return ops.reduce_sum(coordinates * _strides(shape), -1)


def _rising_order(keys: Value) -> Value:
    return ops.top_k(-keys, size_of(keys, 0)).indexes


@translates("SparseToDense")
def to_dense(node: TfNode, coordinates: Value, shape: Value, values: Value, fill: Value) -> Value:
    node.ignore("validate_indices")
    count = ops.reduce_prod(ops.shape_of(coordinates)[:1])
    points = ops.reshape(coordinates, [count, size_of(shape, 0)])
    return ops.scatter_nd(ops.broadcast_to(as_scalar(fill), shape), points, ops.broadcast_to(values, count))


@translates("SparseTensorDenseAdd")
def add_to_dense(node: TfNode, coordinates: Value, values: Value, shape: Value, dense: Value) -> Value:
    require(node, ops.equal(ops.shape_of(dense), as_int64(shape)), "the two tensors differ in shape")
    return ops.scatter_nd(dense, coordinates, values, combine="sum")


@translates("SparseTensorDenseMatMul")
def times_dense(node: TfNode, coordinates: Value, values: Value, shape: Value, dense: Value) -> Value:
    outer, inner = (1, 0) if node.attr("adjoint_a", False) else (0, 1)
    dense = ops.transpose(dense) if node.attr("adjoint_b", False) else dense
    width = size_of(dense, 1)
    terms = values[:, None] * ops.gather(ops.reshape(dense, [shape[inner], width]), coordinates[:, inner])
    return ops.gather_grad(terms, coordinates[:, outer], [shape[outer], width])


@translates("SparseReshape")
def reshape(node: TfNode, coordinates: Value, shape: Value, wanted: Value) -> list[Value]:
    is_free = ops.equal(wanted, -1)
    rest = ops.reduce_prod(shape) // ops.maximum(ops.reduce_prod(ops.where(is_free, 1, wanted)), 1)
    new_shape = ops.where(is_free, rest, wanted)
    require(node, ops.equal(ops.reduce_prod(new_shape), ops.reduce_prod(shape)), "the shapes differ in size")
    positions = _row_major_positions(coordinates, shape)[:, None]
    return [positions // ops.maximum(_strides(new_shape), 1) % ops.maximum(new_shape, 1), new_shape]


@translates("SparseReorder")
def reorder(node: TfNode, coordinates: Value, values: Value, shape: Value) -> list[Value]:
    order = _rising_order(_row_major_positions(coordinates, shape))
    return [ops.gather(coordinates, order), ops.gather(values, order)]


@translates("SparseFillEmptyRows")
def fill_empty_rows(node: TfNode, coordinates: Value, values: Value, shape: Value, fill: Value) -> list[Value]:
    rows = coordinates[:, 0]
    is_empty = ops.equal(ops.gather_grad(filled_like(rows, 1), rows, shape[0]), 0)
    added = ops.pad(ops.nonzero(is_empty), widths=[[0, 0], [0, size_of(coordinates, 1) - 1]])
    coordinates = ops.concat([coordinates, added])
    values = ops.concat([values, ops.broadcast_to(as_scalar(fill), size_of(added, 0))])
    order = _rising_order(coordinates[:, 0])
    return [
        ops.gather(coordinates, order),
        ops.gather(values, order),
        is_empty,
        _rising_order(order)[: size_of(rows, 0)],
    ]
