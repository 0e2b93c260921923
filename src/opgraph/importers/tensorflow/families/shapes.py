"""Ops that read or change a shape, or fill one."""

from opgraph import ops
from opgraph.dtypes import INT32
from opgraph.graph.value import Value
from opgraph.importers.tensorflow.operands import as_scalar, filled_like
from opgraph.importers.tensorflow.translation import TfNode, translates


@translates("Shape", "ShapeN")
def shapes(node: TfNode, *xs: Value) -> list[Value]:
    return [ops.shape_of(x, node.attr("out_type", INT32)) for x in xs]


@translates("Size")
def size(node: TfNode, x: Value) -> Value:
    return ops.reduce_prod(ops.shape_of(x, node.attr("out_type", INT32)))


@translates("Rank")
def rank(node: TfNode, x: Value) -> Value:
    return as_scalar(ops.shape_of(ops.shape_of(x), INT32))


@translates("Reshape")
def reshape(node: TfNode, x: Value, shape: Value) -> Value:
    return ops.reshape(x, shape)


@translates("Squeeze")
def squeeze(node: TfNode, x: Value) -> Value:
    axes = [
        axis + len(x.shape) if x.shape and -len(x.shape) <= axis < 0 else axis for axis in node.attr("squeeze_dims", ())
    ]
    return ops.squeeze(x, sorted(set(axes)) or None)


@translates("ExpandDims")
def expand_dims(node: TfNode, x: Value, axis: Value) -> Value:
    return ops.expand_dims(x, as_scalar(axis))


@translates("Transpose", "ConjugateTranspose")
def transpose(node: TfNode, x: Value, axes: Value) -> Value:
    return ops.transpose(x, axes)


@translates("BroadcastTo")
def broadcast_to(node: TfNode, x: Value, shape: Value) -> Value:
    return ops.broadcast_to(x, shape)


@translates("Tile")
def tile(node: TfNode, x: Value, repeats: Value) -> Value:
    return ops.tile(x, repeats)


@translates("Fill")
def fill(node: TfNode, shape: Value, value: Value) -> Value:
    return ops.broadcast_to(as_scalar(value), shape)


@translates("ZerosLike", "OnesLike")
def constant_like(node: TfNode, x: Value) -> Value:
    return filled_like(x, int(node.op == "OnesLike"))


@translates("Snapshot", "DeepCopy")
def copy(node: TfNode, x: Value) -> Value:
    return ops.identity(x)


@translates("StopGradient", "PreventGradient")
def stop_gradient(node: TfNode, x: Value) -> Value:
    node.ignore("message")
    return ops.stop_gradient(x)
