"""Constants, inputs, and the ops that only hand a tensor on."""

from collections.abc import Sequence
from typing import Any

from opgraph.graph.value import Value
from opgraph.importers.tensorflow.tensors import decode_shape
from opgraph.importers.tensorflow.translation import TfNode, translates
from opgraph.importers.untranslated import Untranslatable
from opgraph.registry.table import find_op

_EMPTY_SHAPE_IS_SCALAR_FROM = 22  # the producer version; before it, a placeholder's empty shape is an unknown one


def _inputs(node: TfNode, dtypes: Sequence[Any], shapes: Sequence[Any]) -> list[Value]:
    if not node.importer.budget.is_at_top:
        raise Untranslatable("an input inside a branch, a loop or a function cannot be fed")
    types = (
        node.importer.overrides.input_type(node.name, *each) for each in enumerate(zip(dtypes, shapes, strict=True))
    )
    return [node.graph.typed_input(type_) for type_ in types]


@translates("Const", "HostConst")
def const(node: TfNode) -> Sequence[Value]:
    node.ignore("dtype")
    return node.graph.add(find_op("constant"), (), {"array": node.attr("value")})


@translates("Placeholder", "PlaceholderV2")
def placeholder(node: TfNode) -> Sequence[Value]:
    shape = node.attr("shape", None)
    if shape == () and node.op == "Placeholder" and node.producer_version < _EMPTY_SHAPE_IS_SCALAR_FROM:
        shape = None
    return _inputs(node, [node.attr("dtype")], [shape])


@translates("PlaceholderWithDefault")
def placeholder_with_default(node: TfNode, default: Value) -> Value:
    declared = node.attr("dtype"), node.attr("shape", None)
    if not node.importer.budget.is_at_top:
        return default
    return node.graph.apply(
        "with_default", [default], {"type": node.importer.overrides.input_type(node.name, 0, declared)}
    )


@translates("IteratorGetNext", "IteratorGetNextSync")
def next_of_iterator(node: TfNode, iterator: Value) -> Sequence[Value]:
    return _inputs(node, node.attr("output_types"), node.attr("output_shapes"))


@translates(*(f"QueueDequeue{kind}{version}" for kind in ("", "Many", "UpTo") for version in ("", "V2")))
def dequeue(node: TfNode, queue: Value, count: Value | None = None) -> Sequence[Value]:
    """The size of a batch is left open, since a feed may have any."""
    node.ignore("timeout_ms")
    dtypes, attrs = node.attr("component_types"), node.source.inputs[0].node.attrs
    shapes = [decode_shape(shape) for shape in attrs["shapes"].list.shape] if "shapes" in attrs else []
    if count is not None:
        shapes = [None if shape is None else (None, *shape) for shape in shapes]
    return _inputs(node, dtypes, shapes or [None] * len(dtypes))


@translates("Identity", "IdentityN", "LoopCond", "NextIteration")
def identity(node: TfNode, *xs: Value) -> Sequence[Value]:
    return xs


@translates("NoOp", "ControlTrigger")
def no_op(node: TfNode) -> Sequence[Value]:
    return ()
