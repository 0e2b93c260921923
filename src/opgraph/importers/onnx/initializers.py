"""Decides what each initializer is: a weight, a running statistic, or a constant such as a shape or a scale."""

import re
from collections import defaultdict

import numpy as np
from onnx import defs

from opgraph.dtypes import BY_NAME, FLOAT32, FLOATS, Array
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.importers.onnx.schemas import find_schema
from opgraph.importers.onnx.source import Initializer, SourceNode
from opgraph.importers.onnx.tensors import TensorDecoder, supported
from opgraph.importers.onnx.translation import Scope
from opgraph.importers.untranslated import Untranslatable, add_untranslated
from opgraph.registry.table import find_op
from opgraph.shape_inference.tensor_type import TensorType

# Only the first input of these is data, though their schemas do not say so in every opset.
_TAKE_SETTINGS = {"Resize", "Upsample", "Clip", "Pad", "Pow", "OneHot", "NonMaxSuppression", "QuantizeLinear"}
_QUANTISED = re.compile(r"Dequantize.*|QLinear.*|QGemm|DynamicQuantize(MatMul|LSTM)|MatMul(IntegerToFloat|NBits)")
_WIDEN = {"DequantizeLinear", "Cast"}
_FIRST_STATISTIC = 3  # among the inputs of BatchNormalization


class Initializers:
    def __init__(self, top: Scope, tensors: TensorDecoder) -> None:
        self._top, self._tensors = top, tensors
        self._readers: dict[str, list[tuple[SourceNode, int]]] = defaultdict(list)
        for node in top.graph.all_nodes():
            for place, name in enumerate(node.inputs):
                self._readers[name].append((node, place))

    def add(self, graph: Graph, name: str, initializer: Initializer) -> Value:
        """Only the main graph has parameters, since a session's state holds no others."""
        try:
            if initializer.array is None:
                initializer.array = self._usable(name, self._tensors.decode(initializer.proto, name))
        except Untranslatable as error:
            return add_untranslated(graph, "initializer", str(error), (), [TensorType(None, None)])[0]
        array, readers = initializer.array, self._readers[name]
        is_weight = array.dtype in FLOATS and array.ndim and not all(self._is_setting(*each) for each in readers)
        if not is_weight or self._top.graph.initializers.get(name) is not initializer:
            return graph.add(find_op("constant"), (), {"array": array})[0]
        is_statistic = any(node.op == "BatchNormalization" and place >= _FIRST_STATISTIC for node, place in readers)
        return graph.add(find_op("parameter"), (), {"array": array, "trainable": not is_statistic})[0]

    def _usable(self, name: str, array: Array) -> Array:
        """Hold integers of 4 bits and floats of 8 in a wider type, where every reader widens them anyway."""
        is_narrow = array.itemsize == 1 and array.dtype not in BY_NAME.values()
        if is_narrow and all(node.op_type in _WIDEN for node, _ in self._readers[name]):
            array = array.astype(np.int8 if "int" in array.dtype.name else FLOAT32)
            array.flags.writeable = False
        supported(array.dtype)
        return array

    def _is_setting(self, node: SourceNode, place: int) -> bool:
        if _QUANTISED.fullmatch(node.op_type):
            return True
        if node.op_type in _TAKE_SETTINGS:
            return place > 0
        schema = find_schema(node.op_type, node.domain, self._top.opsets.get(node.domain, 0))
        if schema is None or place >= len(schema.inputs):
            return False
        return schema.inputs[place].differentiation_category == defs.OpSchema.DifferentiationCategory.NonDifferentiable
