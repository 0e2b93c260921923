"""Rules that put each op into a device's layout, and move the transposes that this adds until they cancel."""

from collections.abc import Sequence

from opgraph import ops
from opgraph.graph.value import Node, Value
from opgraph.passes.plan_graph import constant_of
from opgraph.passes.rewriting import Uses, clone, producer
from opgraph.shape_inference.helpers import positions

Order = tuple[int, ...]


def _into(layout: str, rank: int) -> Order:
    """Return the transposition from the other layout to this one."""
    return (0, *range(2, rank), 1) if layout == "channels_last" else (0, rank - 1, *range(1, rank - 1))


def _inverse(order: Sequence[int]) -> Order:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


def order_of(transpose: Node) -> Order:
    rank, axes = len(transpose.outputs[0].type.sizes), transpose.attrs["axes"]
    return tuple(reversed(range(rank)) if axes is None else positions(axes, rank))


def transposed(x: Value, order: Order) -> Value:
    """Transpose, in one step from the source of a value that was transposed before."""
    if (inner := producer(x, "transpose")) is not None:
        x, order = inner.input(0), tuple(order_of(inner)[axis] for axis in order)
    return x if order == tuple(range(len(order))) else ops.transpose(x, order)


def transpose_once(node: Node, _: Uses) -> Value | None:
    order = order_of(node)
    return (
        transposed(node.input(0), order)
        if producer(node.input(0), "transpose") or order == tuple(sorted(order))
        else None
    )


def use_layout(node: Node, _: Uses, layout: str) -> list[Value] | None:
    """Switch an op's layout attributes. A filter that is not constant stays, since kernels repack it anyway."""
    ports = [(node.op.input_port(place), value) for place, value in enumerate(node.inputs)]
    switched = {
        port.follows
        for port, value in ports
        if port.follows and node.attrs[port.follows] != layout and (port.follows == "layout" or constant_of(value))
    }
    if not switched:
        return None
    inputs = [
        transposed(value, _into(layout, len(value.type.sizes)))
        if value is not None and port.follows in switched
        else value
        for port, value in ports
    ]
    return [
        transposed(value, _inverse(_into(layout, len(value.type.sizes))))
        if node.op.output_port(place).follows in switched
        else value
        for place, value in enumerate(clone(node, inputs, **dict.fromkeys(switched, layout)))
    ]


def sink_transpose(node: Node, _: Uses, layout: str) -> Value | None:
    """Work in the device's layout, and transpose the result in place of the operands."""
    rank = max(len(value.type.sizes) for value in node.operands)
    if rank < 3:
        return None
    into = _into(layout, rank)
    back = _inverse(into)
    sources = (producer(value, "transpose") for value in node.operands)
    if not any(source is not None and order_of(source) == back for source in sources):
        return None

    def moved(value: Value | None) -> Value | None:
        if value is None or not (sizes := value.type.sizes):
            return value
        return transposed(ops.reshape(value, (1,) * (rank - len(sizes)) + sizes) if len(sizes) < rank else value, into)

    attrs: dict[str, object] = {
        attr.name: [node.attrs[attr.name][axis] for axis in into] for attr in node.op.attrs if attr.per is not None
    }
    if node.attrs.get("axis") is not None:
        attrs["axis"] = [back[axis] for axis in positions(node.attrs["axis"], rank)]
    (y,) = clone(node, [moved(value) for value in node.inputs], **attrs)
    if len(y.type.sizes) < rank:  # a reduction, whose remaining axes keep their order
        gone = range(rank) if node.attrs["axis"] is None else positions(node.attrs["axis"], rank)
        return transposed(y, _inverse([axis for axis in into if axis not in gone]))
    return transposed(y, back)


def transpose_before_broadcast(node: Node, _: Uses) -> Value | None:
    """Transpose what broadcast_to reads, which is smaller than what it writes."""
    source = producer(node.input(0), "broadcast_to")
    if source is None:
        return None
    x, rank = source.input(0), len(node.outputs[0].type.sizes)
    aligned = ops.reshape(x, (1,) * (rank - len(x.type.sizes)) + x.type.sizes)
    return ops.broadcast_to(transposed(aligned, order_of(node)), node.outputs[0].type.sizes)
