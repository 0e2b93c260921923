"""Writes small GraphDefs for tests, without TensorFlow.

    g = GraphDef()
    y = g.node("LeakyRelu", g.placeholder("x", (None, 3)), alpha=0.5)
    (result,) = g.run([y], {"x": array})

An input is a tensor's name, or an array, which becomes a constant. An attribute is plain Python, a dtype, an array,
a list of those, or `Shape(...)`, `Func("name")` or `Type("quint8")`.
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import opgraph as og
from opgraph.importers.tensorflow import graphdef_pb2 as pb

_TYPE_NAMES = {"float32": "float", "float64": "double", "float16": "half", "object": "string"}


@dataclass
class Shape:
    sizes: tuple | None


@dataclass
class Func:
    name: str


@dataclass
class Type:
    name: str


def _type(name):
    return pb.DataType.Value(f"DT_{_TYPE_NAMES.get(name, name).upper()}")


def _shape(sizes):
    return pb.Shape(dim=[{"size": -1 if size is None else size} for size in sizes or ()], unknown_rank=sizes is None)


def _field(value):
    match value:
        case np.ndarray():
            data = {"string_val": list(value.flat)} if value.dtype == object else {"tensor_content": value.tobytes()}
            return "tensor", pb.Tensor(dtype=_type(value.dtype.name), tensor_shape=_shape(value.shape), **data)
        case pb.Tensor():
            return "tensor", value
        case Shape(sizes):
            return "shape", _shape(sizes)
        case Func(name):
            return "func", pb.FunctionName(name=name)
        case Type(name):
            return "type", _type(name)
        case bool():
            return "b", value
        case int() | np.integer():
            return "i", int(value)
        case float() | np.floating():
            return "f", float(value)
        case str():
            return "s", value.encode()
    return "type", _type(np.dtype(value).name)


def _attr(value):
    if not isinstance(value, list | tuple):
        return pb.AttrValue(**dict([_field(value)]))
    fields = [_field(entry) for entry in value]
    return pb.AttrValue(list={fields[0][0]: [entry for _, entry in fields]} if fields else {})


class Nodes:
    def __init__(self, definitions):
        self._definitions = definitions

    def node(self, op, *inputs, name=None, **attrs):
        """Add a node and return its name."""
        names = [given if isinstance(given, str) else self.const(given) for given in inputs]
        name = name or f"{op}_{len(self._definitions)}"
        self._definitions.add(name=name, op=op, input=names, attr={key: _attr(value) for key, value in attrs.items()})
        return name

    def const(self, value, *control, name=None):
        """Python's floats become float32 and its ints int32, as in TensorFlow."""
        array = np.asarray(value, object if isinstance(value, bytes) else None)
        if not hasattr(value, "dtype") and array.dtype.kind in "if":
            array = array.astype("int32" if array.dtype.kind == "i" else "float32")
        return self.node("Const", *control, name=name, value=array, dtype=array.dtype)


class Function(Nodes):
    """In a function, an output is named "node:port:0". The plain name "node" stands for the first."""

    def __init__(self, definition):
        super().__init__(definition.node_def)
        self.definition = definition

    def returns(self, *names):
        for place, name in enumerate(names):
            self.definition.signature.output_arg.add(name=f"result{place}")
            self.definition.ret[f"result{place}"] = name
        return Func(self.definition.signature.name)


class GraphDef(Nodes):
    def __init__(self, producer=2000):
        self.message = pb.GraphDef(versions={"producer": producer})
        super().__init__(self.message.node)

    def placeholder(self, name, shape=None, dtype="float32"):
        return self.node("Placeholder", name=name, dtype=np.dtype(dtype), shape=Shape(shape))

    def function(self, name, *arguments):
        signature = {"name": name, "input_arg": [{"name": argument} for argument in arguments]}
        return Function(self.message.library.function.add(signature=signature))

    def load(self, **options):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "graph.pb")
            path.write_bytes(self.message.SerializeToString())
            return og.load(path, **options)

    def run(self, outputs, feeds=None, device="reference", **options):
        return og.Session(self.load(), list(feeds or {}), outputs, device=device, **options).run(feeds)


def run_op(op, *arrays, outputs=1, device="reference", **attrs):
    """Run one node. Arrays are fed, and plain Python becomes constants. Return one array, or a list of `outputs`."""
    graph, feeds, inputs = GraphDef(), {}, []
    for place, array in enumerate(arrays):
        if isinstance(array, np.ndarray):
            feeds[graph.placeholder(f"x{place}", array.shape, array.dtype)] = array
        inputs.append(f"x{place}" if isinstance(array, np.ndarray) else array)
    name = graph.node(op, *inputs, **attrs)
    results = graph.run([f"{name}:{place}" for place in range(outputs)], feeds, device)
    return results[0] if outputs == 1 else results
