"""Ops that join tensors, cut them into parts, or pad them."""

from collections.abc import Sequence

from opgraph import ops
from opgraph.graph.value import Value
from opgraph.importers.tensorflow.operands import size_of
from opgraph.importers.tensorflow.translation import TfNode, translates


@translates("Concat")
def concat(node: TfNode, axis: Value, *xs: Value) -> Value:
    return ops.concat(xs, axis)


@translates("ConcatV2")
def concat_with_axis_last(node: TfNode, *inputs: Value) -> Value:
    return concat(node, inputs[-1], *inputs[:-1])


@translates("ParallelConcat")
def parallel_concat(node: TfNode, *xs: Value) -> Value:
    node.ignore("shape")
    return ops.concat(xs)


@translates("Pack")
def pack(node: TfNode, *xs: Value) -> Value:
    return ops.stack(xs, node.attr("axis", 0))


@translates("Unpack")
def unpack(node: TfNode, x: Value) -> list[Value]:
    axis, count = node.attr("axis", 0), node.attr("num")
    return [ops.squeeze(part, axis) for part in ops.split(x, [1] * count, axis=axis)] if count else []


@translates("Split")
def split_evenly(node: TfNode, axis: Value, x: Value) -> Sequence[Value]:
    count = node.attr("num_split")
    return ops.split(x, ops.broadcast_to(size_of(x, axis) // count, [count]), axis=axis)


@translates("SplitV")
def split(node: TfNode, x: Value, sizes: Value, axis: Value) -> Sequence[Value]:
    return ops.split(x, ops.reshape(sizes, [node.attr("num_split")]), axis=axis)


@translates("Pad", "PadV2")
def pad(node: TfNode, x: Value, widths: Value, fill: Value | None = None) -> Value:
    return ops.pad(x, fill, widths=widths)


@translates("MirrorPad")
def mirror_pad(node: TfNode, x: Value, widths: Value) -> Value:
    return ops.pad(x, widths=widths, mode=node.attr("mode").lower())
