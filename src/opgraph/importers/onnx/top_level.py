"""Imports a model's main graph, whose tensors have names and can be fed and fetched."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx

from opgraph.errors import Error
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.importers.imported_graph import ImportedGraph
from opgraph.importers.onnx.declared import input_type, size_names
from opgraph.importers.onnx.importer import Importer
from opgraph.importers.onnx.source import read_functions, read_graph, read_opsets
from opgraph.importers.onnx.translation import Scope
from opgraph.importers.operands import copy_of
from opgraph.importers.overrides import Overrides, tensor_name
from opgraph.importers.untranslated import Untranslatable, add_untranslated
from opgraph.options import Limits
from opgraph.shape_inference.tensor_type import TensorType


def import_model(
    model: onnx.ModelProto, path: Path | None, shapes: Mapping[str, Any], constants: Mapping[str, Any], limits: Limits
) -> Graph:
    graph, source = ImportedGraph(), read_graph(model.graph)
    for name, reader in source.captures.items():
        raise Error(f'{reader} reads "{name}", which the model lacks. It is damaged or was edited: export it again')
    scope = Scope(source, read_opsets(model.opset_import))
    importer = Importer(graph, scope, read_functions(model.functions), path, limits)
    sizes = size_names(source.declared[name] for name in source.inputs)
    overrides = Overrides(shapes, constants, sizes.values())
    names = _Names(graph, scope, overrides)
    for name in source.inputs:
        with graph.labelled(name):
            names.give({name: _input(graph, name, source.declared[name], sizes, overrides)}, 0)
    for name, initializer in source.initializers.items():
        with graph.labelled(name):
            names.give({name: importer.initializers.add(graph, name, initializer)}, 0)
    for node in source.nodes:
        first = len(graph.nodes)
        results = importer.translate(node, scope)
        with graph.labelled(node.name):
            names.give(results, first)
    overrides.refuse_unused(graph, ())
    graph.outputs = [value for name in source.outputs if (value := scope.values[name]) is not None]
    graph.inputs = [value for value in graph.inputs if value in names.given]
    return graph


def _input(graph: Graph, name: str, type_: onnx.TypeProto, sizes: dict[str, str], overrides: Overrides) -> Value:
    try:
        dtype, shape, is_list = input_type(type_, sizes)
    except Untranslatable as error:
        return add_untranslated(graph, "input", str(error), (), [TensorType(None, None)])[0]
    if is_list:
        return graph.typed_input(TensorType(dtype, None, is_list=True))
    stem, _, output = tensor_name(name).rpartition(":")
    return graph.typed_input(overrides.input_type(stem, int(output), (dtype, shape)))


class _Names:
    def __init__(self, graph: ImportedGraph, scope: Scope, overrides: Overrides) -> None:
        self._graph, self._scope, self._overrides = graph, scope, overrides
        source = scope.graph
        self._taken = {*source.inputs, *source.initializers, *(name for node in source.nodes for name in node.outputs)}
        self.given: set[Value] = set()

    def give(self, results: Mapping[str, Value], first: int) -> None:
        """Give each tensor a Value of its own, made at `first` or later, so that feeding it changes nothing else."""
        may_read_each_other = len({value.node for value in results.values() if value.node.operands}) > 1
        for name, value in results.items():
            # The file may have both "x" and "x:0".
            full = name if tensor_name(name) in self._taken else tensor_name(name)
            if not value.type.is_list:
                value = self._overrides.fixed(full, value)
                if may_read_each_other or value.node.position < first or value in self.given:
                    value = copy_of(value)
            if value not in self.given:
                self._graph.rename(value, full)
                self.given.add(value)
            else:
                self._graph.hidden = {**self._graph.hidden, name: "it is a list of tensors"}
            self._scope.values[name] = value
