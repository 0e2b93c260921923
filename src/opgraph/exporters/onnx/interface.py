"""The file's inputs and outputs: their names, their ranks, and the main graph between them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from opgraph.errors import Error
from opgraph.exporters.onnx.nodes import Body, OnnxNode, every_node
from opgraph.exporters.onnx.tensor import Tensor, Wire
from opgraph.exporters.onnx.translator import Translator
from opgraph.exporters.refusal import ExportRefusedError
from opgraph.graph.value import Node, Value
from opgraph.graph.warning import warn_user
from opgraph.shape_inference.sizes import fresh
from opgraph.shape_inference.tensor_type import TensorType

_RANKS = range(7)  # that an input of unknown rank is tried with
_NAMED_NODES = 5  # of each kind, in a refusal


def main_body(nodes: Sequence[Node], inputs: Mapping[str, Value], outputs: Mapping[str, Value]) -> Body:
    """Return the file's graph, or raise an Error that lists the nodes which ONNX cannot say."""
    types = {name: value.type.without_values() for name, value in inputs.items()}

    def translated(types: Mapping[str, TensorType]) -> Body:
        return _translated(nodes, inputs, outputs, types)

    def possible_types(name: str) -> Iterator[TensorType]:
        for rank in _RANKS:
            type_ = replace(types[name], shape=tuple(fresh() for _ in range(rank)))
            try:
                translated({**types, name: type_})
            except Error:
                continue
            yield type_

    for name in inputs:
        if types[name].shape is None and len(possible := list(islice(possible_types(name), 2))) == 1:
            types[name] = possible[0]
    body = translated(types)
    _refuse_unexportable(body)
    if unranked := [x.wire.name for x in (*body.inputs, *body.outputs) if x.type.shape is None]:
        advice = "For plain tensors, give the inputs a shape: load(..., shapes=...), or --shape"
        listed = ", ".join(unranked)
        warn_user(f"the rank of {listed} is not known, which ONNX allows only for an optional value. {advice}")
    return body


def _translated(
    nodes: Sequence[Node], inputs: Mapping[str, Value], outputs: Mapping[str, Value], types: Mapping[str, TensorType]
) -> Body:
    translator = Translator()
    fed = {name: translator.sizes.typed(translator.tensor(types[name], Wire(name)), types[name]) for name in inputs}
    given = {inputs[name]: _entering(x) for name, x in fed.items()}
    computed = {name: value for name, value in outputs.items() if name not in fed}
    results = [x for x in translator.write(nodes, given, list(computed.values())) if isinstance(x, Tensor)]
    body = translator.body(list(fed.values()), [_through_optional("Optional", x) for x in results])
    for name, x in zip(computed, body.outputs, strict=True):
        x.wire.name = name
    named = fed | dict(zip(computed, body.outputs, strict=True))
    return Body(body.inputs, body.nodes, [named[name] for name in outputs])


def _entering(x: Tensor) -> Tensor:
    if x.type.is_concrete and 0 in x.shape:  # nothing can be fed in it
        return x.translator.constant(np.empty(x.type.dims, x.dtype))
    return _through_optional("OptionalGetElement", x)


def _through_optional(op_type: str, x: Tensor) -> Tensor:
    """A tensor that enters or leaves an ONNX file must state its rank, unless it is wrapped as optional."""
    if x.type.shape is not None:
        return x
    translator, y = x.translator, x.translator.tensor(x.type, Wire(x.wire.name))
    translator.nodes.append(OnnxNode(op_type, x.wire.name, [translator.plain(x).wire], [y.wire]))
    return y


def _refuse_unexportable(body: Body) -> None:
    kinds: dict[tuple[str, str], dict[str, None]] = {}
    for node in every_node(body.nodes):
        if node.refusal:
            kinds.setdefault((node.op_type, node.refusal), {})[f'"{node.name}"'] = None
    lines = []
    for (op, reason), names in kinds.items():
        rest = f" and {len(names) - _NAMED_NODES} more" if len(names) > _NAMED_NODES else ""
        lines.append(f"  {op} ({', '.join(islice(names, _NAMED_NODES))}{rest}): {reason}")
    if lines:
        advice = "To export without one, make its results inputs, or choose outputs that come before it."
        raise ExportRefusedError("\n".join(["the outputs need nodes that ONNX cannot say:", *lines, advice]))
