"""Constants, placeholders, and the ops that only hand a tensor on."""

from collections.abc import Sequence

from opgraph.graph.value import Value
from opgraph.importers.tensorflow.translation import TfNode, translates
from opgraph.registry.table import find_op
from opgraph.shape_inference.tensor_type import TensorType, as_shape

_EMPTY_SHAPE_IS_SCALAR_FROM = 22  # the producer version; before it, a placeholder's empty shape is an unknown one


@translates("Const", "HostConst")
def const(node: TfNode) -> Sequence[Value]:
    node.ignore("dtype")
    return node.graph.add(find_op("constant"), (), {"array": node.attr("value")})


@translates("Placeholder", "PlaceholderV2")
def placeholder(node: TfNode) -> Value:
    shape = node.attr("shape", None)
    if shape == () and node.op == "Placeholder" and node.producer_version < _EMPTY_SHAPE_IS_SCALAR_FROM:
        shape = None
    return node.graph.typed_input(TensorType(node.attr("dtype"), as_shape(shape)))


@translates("Identity", "IdentityN")
def identity(node: TfNode, *xs: Value) -> Sequence[Value]:
    return xs


@translates("NoOp")
def no_op(node: TfNode) -> Sequence[Value]:
    return ()
