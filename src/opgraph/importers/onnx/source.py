"""The graphs and functions of a model, each with its nodes in an order in which they can be translated."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import onnx

from opgraph.dtypes import Array
from opgraph.errors import Error
from opgraph.importers.onnx.tensors import Tensor
from opgraph.importers.ordering import sources_first


@dataclass(eq=False)
class Attribute:
    proto: onnx.AttributeProto
    graph: SourceGraph | None = None
    array: Array | None = None  # once it is decoded: a function's nodes are translated at each call


@dataclass(eq=False)
class Initializer:
    proto: Tensor
    array: Array | None = None


@dataclass(eq=False, repr=False)
class SourceNode:
    name: str
    op_type: str
    domain: str
    overload: str
    inputs: Sequence[str]  # "" for an optional one that is left out
    outputs: Sequence[str]
    attrs: Mapping[str, Attribute]

    @property
    def op(self) -> str:
        """The op's name, after its domain unless that is the default one."""
        return f"{self.domain}.{self.op_type}" if self.domain else self.op_type

    @property
    def subgraphs(self) -> list[SourceGraph]:
        return [attr.graph for attr in self.attrs.values() if attr.graph]

    @property
    def reads(self) -> list[str]:
        return [*filter(None, self.inputs), *(name for graph in self.subgraphs for name in graph.captures)]


@dataclass(eq=False, repr=False)
class SourceGraph:
    inputs: Sequence[str]
    outputs: Sequence[str]
    nodes: Sequence[SourceNode]
    initializers: Mapping[str, Initializer]
    declared: Mapping[str, onnx.TypeProto]
    captures: dict[str, str] = field(default_factory=dict)  # names from outside, with a reader of each

    def all_nodes(self) -> Iterator[SourceNode]:
        for node in self.nodes:
            yield node
            for graph in node.subgraphs:
                yield from graph.all_nodes()

    def origin(self, name: str) -> str:
        """Return the name of which another is a plain copy."""
        copies = {node.outputs[0]: node.inputs[0] for node in self.nodes if node.op == "Identity" and node.inputs}
        while name in copies:
            name = copies[name]
        return name


@dataclass(eq=False, repr=False)
class Function:
    name: str
    body: SourceGraph
    opsets: Mapping[str, int]
    attr_names: Sequence[str]
    defaults: Mapping[str, Attribute]


def read_opsets(imports: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    return {_domain(opset.domain): opset.version for opset in imports}


def read_graph(graph: onnx.GraphProto) -> SourceGraph:
    initializers = {tensor.name: Initializer(tensor) for tensor in graph.initializer}
    initializers |= {tensor.values.name: Initializer(tensor) for tensor in graph.sparse_initializer}
    inputs = [port.name for port in graph.input if port.name not in initializers]
    declared = {port.name: port.type for port in (*graph.value_info, *graph.output, *graph.input)}
    outputs = [port.name for port in graph.output]
    _require_text([*initializers, *declared])
    return _ordered(SourceGraph(inputs, outputs, list(map(_read_node, graph.node)), initializers, declared))


def read_function(function: onnx.FunctionProto) -> Function:
    body = SourceGraph(list(function.input), list(function.output), list(map(_read_node, function.node)), {}, {})
    defaults = read_attributes(function.attribute_proto)
    names = [*function.attribute, *defaults]
    return Function(function.name, _ordered(body), read_opsets(function.opset_import), names, defaults)


def read_functions(functions: Iterable[onnx.FunctionProto]) -> dict[tuple[str, str, str], Function]:
    """Return a model's own functions by domain, name and overload."""
    return {(_domain(each.domain), each.name, each.overload): read_function(each) for each in functions}


def read_attributes(protos: Iterable[onnx.AttributeProto]) -> dict[str, Attribute]:
    return {proto.name: Attribute(proto, read_graph(proto.g) if proto.HasField("g") else None) for proto in protos}


def count_inlined(graph: SourceGraph, functions: Mapping[tuple[str, str, str], Function]) -> int:
    """Return how many nodes the graph has with each call written out."""

    def callees(body: SourceGraph) -> list[Function]:
        keys = ((node.domain, node.op_type, node.overload) for node in body.all_nodes())
        return [functions[key] for key in keys if key in functions]

    def count(body: SourceGraph) -> int:
        return sum(1 for _ in body.all_nodes()) + sum(counts[callee] for callee in callees(body))

    counts: dict[Function, int] = {}
    for function in sources_first(callees(graph), lambda function: callees(function.body)):
        counts[function] = count(function.body)
    return count(graph)


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _read_node(node: onnx.NodeProto) -> SourceNode:
    inputs, outputs = _without_last_blanks(node.input), _without_last_blanks(node.output)
    _require_text([node.name, node.op_type, node.domain, *inputs, *outputs, *(attr.name for attr in node.attribute)])
    name = node.name or next(filter(None, outputs), node.op_type)
    attrs = read_attributes(node.attribute)
    return SourceNode(name, node.op_type, _domain(node.domain), node.overload, inputs, outputs, attrs)


def _require_text(names: Iterable[object]) -> None:
    if not all(isinstance(name, str) for name in names):
        raise Error("a name in the model is not UTF-8 text. It is damaged: download or export it again")


def _without_last_blanks(given: Iterable[str]) -> list[str]:
    names = list(given)
    while names and not names[-1]:
        names.pop()
    return names


def _ordered(graph: SourceGraph) -> SourceGraph:
    """The format asks for sorted nodes, but tools that edit models leave them unsorted."""
    makers: dict[str, SourceNode | None] = dict.fromkeys([*graph.inputs, *graph.initializers])
    for node in graph.nodes:
        for name in filter(None, node.outputs):
            if name in makers:
                raise Error(f'two tensors are named "{name}". Export the model again')
            makers[name] = node
    graph.nodes = sources_first(graph.nodes, lambda node: filter(None, map(makers.get, node.reads)))
    graph.captures = {name: node.name for node in graph.nodes for name in node.reads if name not in makers}
    graph.captures |= {name: "an output" for name in graph.outputs if name not in makers}
    return graph
