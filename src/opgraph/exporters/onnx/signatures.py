"""What ONNX's own schemas say of a node's dtypes."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import onnx

from opgraph.dtypes import BY_NAME, DType, name_of
from opgraph.exporters.onnx.mapping import Unexportable
from opgraph.exporters.onnx.nodes import OPSETS
from opgraph.shape_inference.tensor_type import TensorType


def element_type(dtype: DType) -> int:
    return int(onnx.helper.np_dtype_to_tensor_dtype(dtype))


def domain_of(op_type: str) -> str:
    return next(domain for domain in OPSETS if onnx.defs.has(op_type, domain))


_TYPES = {
    pattern.format(onnx.TensorProto.DataType.Name(element_type(dtype)).lower()): TensorType(
        dtype, None, is_list=is_list
    )
    for dtype in BY_NAME.values()
    for pattern, is_list in (("tensor({})", False), ("seq(tensor({}))", True))
}


class Signature:
    def __init__(self, op_type: str) -> None:
        schema = onnx.defs.get_schema(op_type, OPSETS[domain_of(op_type)], domain_of(op_type))
        self._op_type, self._inputs, self._outputs = op_type, schema.inputs, schema.outputs
        self._allowed = {
            port.type_str: [_TYPES[text] for text in port.types if text in _TYPES]
            for port in (*self._inputs, *self._outputs)
        }

    def variable(self, place: int) -> str:
        """Return the name that the inputs of one type share."""
        return str(_port(self._inputs, place).type_str)

    def result(self, inputs: Sequence[TensorType | None], place: int, dtype: DType | None) -> TensorType:
        """Return the type of a result, which takes `dtype` if the inputs leave that open. Refuse a wrong dtype."""
        chosen = {self.variable(at): type_.without_shape() for at, type_ in enumerate(inputs) if type_ is not None}
        variable = _port(self._outputs, place).type_str
        first, *others = self._allowed[variable]
        chosen.setdefault(variable, TensorType(dtype, None, is_list=first.is_list) if others else first)
        for each, type_ in chosen.items():
            if type_ not in self._allowed[each]:
                raise Unexportable(f"ONNX's {self._op_type} does not take {name_of(type_.dtype)}")
        return chosen[variable]


def _port(ports: Sequence[Any], place: int) -> Any:
    return ports[min(place, len(ports) - 1)]


signature_of = cache(Signature)
