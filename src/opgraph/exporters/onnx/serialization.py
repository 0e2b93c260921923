"""Turns the nodes into ONNX's messages, and writes the file."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import helper, numpy_helper

from opgraph.dtypes import STRING, Array
from opgraph.exporters.onnx.nodes import IR_VERSION, OPSETS, Body, OnnxNode, every_node
from opgraph.exporters.onnx.signatures import domain_of, element_type
from opgraph.exporters.onnx.tensor import Tensor, Wire
from opgraph.shape_inference.sizes import Size, symbols_of
from opgraph.storage.atomic import replacing

_MOST_INLINE_BYTES = 2_000_000_000  # of weights; a message ends at 2 GiB
_SMALL = 256  # elements. Such a constant may be a shape, which inference reads only in the file and body that use it
_ALIGNMENT = 65536  # of external weights, so that any system can map them


def write_model(body: Body, path: Path) -> None:
    with ExitStack() as files:
        draft, data = files.enter_context(replacing(path)), None
        if sum(wire.array.nbytes for wire in body.read if wire.array is not None) > _MOST_INLINE_BYTES:
            # Neither takes its place until both are whole.
            data_draft = files.enter_context(replacing(path.with_name(f"{path.name}.data")))
            data = files.enter_context(data_draft.open("wb"))
        model = onnx.ModelProto(ir_version=IR_VERSION, producer_name="opgraph", producer_version=version("opgraph"))
        for domain in sorted({"", *(domain_of(node.op_type) for node in every_node(body.nodes))}):
            model.opset_import.add(domain=domain, version=OPSETS[domain])
        _Serializer(body, model.graph, data).fill(model.graph, body, path.stem)
        draft.write_bytes(model.SerializeToString())


class _Names:
    """Makes names unique."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._counts: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._taken or not name:
            name = f"{wanted}_{next(self._counts[wanted])}"
        self._taken.add(name)
        return name


class _Serializer:
    def __init__(self, main: Body, graph: onnx.GraphProto, data: BinaryIO | None) -> None:
        self._main, self._graph, self._data = main, graph, data
        self._value_names, self._node_names = _Names(), _Names()
        ends = dict.fromkeys(x.wire for x in (*main.inputs, *main.outputs))
        self._names = {wire: self._value_names.claim(wire.name) for wire in ends}

    def fill(self, graph: onnx.GraphProto, body: Body, name: str) -> None:
        graph.name = name or "model"
        graph.input.extend(self._value_info(x, body) for x in body.inputs)
        small: dict[Wire, str] = {}
        for node in body.nodes:
            inputs = ["" if wire is None else self._input_name(wire, graph, small) for wire in node.inputs]
            self._fill_node(graph.node.add(input=inputs), node)
        graph.output.extend(self._value_info(x, body) for x in body.outputs)

    def _fill_node(self, message: onnx.NodeProto, node: OnnxNode) -> None:
        message.op_type, message.name = node.op_type, self._node_names.claim(node.name)
        message.domain = domain_of(node.op_type)
        message.output.extend(map(self._name, node.outputs))
        while message.input and not message.input[-1]:
            message.input.pop()
        for name, value in node.attrs.items():
            if isinstance(value, Body):
                self.fill(message.attribute.add(name=name, type=onnx.AttributeProto.GRAPH).g, value, name)
            else:
                is_array = isinstance(value, np.ndarray)
                message.attribute.append(helper.make_attribute(name, _tensor(value) if is_array else value))

    def _name(self, wire: Wire) -> str:
        if wire not in self._names:
            self._names[wire] = self._value_names.claim(wire.name)
        return self._names[wire]

    def _input_name(self, wire: Wire, graph: onnx.GraphProto, small: dict[Wire, str]) -> str:
        if wire.array is None:
            return self._name(wire)
        names, owner = (small, graph) if wire.array.size <= _SMALL else (self._names, self._graph)
        if wire not in names:
            names[wire] = self._value_names.claim(wire.name)
            self._add_initialiser(owner, wire.array, names[wire])
        return names[wire]

    def _add_initialiser(self, graph: onnx.GraphProto, array: Array, name: str) -> None:
        if self._data is None or array.size <= _SMALL or array.dtype == STRING:
            graph.initializer.append(_tensor(array, name))
            return
        offset = self._data.seek(-self._data.tell() % _ALIGNMENT, 1)
        self._data.write(np.ascontiguousarray(array).view(np.uint8).data)
        tensor = graph.initializer.add(name=name, dims=array.shape, data_type=element_type(array.dtype))
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in (("location", Path(self._data.name).name), ("offset", offset), ("length", array.nbytes)):
            tensor.external_data.add(key=key, value=str(value))

    def _value_info(self, x: Tensor, body: Body) -> onnx.ValueInfoProto:
        is_main, shape = body is self._main, None if x.type.is_list else x.type.shape
        sizes = None if shape is None else [_dimension(size, is_named=is_main) for size in shape]
        type_ = helper.make_tensor_type_proto(element_type(x.dtype), sizes)
        if x.type.is_list:
            type_ = helper.make_sequence_type_proto(type_)
        elif is_main and shape is None:
            type_ = helper.make_optional_type_proto(type_)
        return helper.make_value_info(self._name(x.wire), type_)


def _dimension(size: Size, *, is_named: bool) -> Any:
    if isinstance(size, int):
        return size
    return str(size) if is_named and not any(each.name.startswith("?") for each in symbols_of([size])) else None


def _tensor(array: Array, name: str = "") -> onnx.TensorProto:
    if array.dtype == STRING:  # ONNX's own helper wants them to be UTF-8
        return onnx.TensorProto(name=name, dims=array.shape, data_type=onnx.TensorProto.STRING, string_data=array.flat)
    return numpy_helper.from_array(array, name)
