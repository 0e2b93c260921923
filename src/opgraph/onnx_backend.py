"""Lets ONNX's own tools, such as `onnx.backend.test`, drive opgraph. It needs the extra `onnx`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from opgraph.dtypes import STRING, Array
from opgraph.errors import Error
from opgraph.importers.onnx.top_level import import_model
from opgraph.options import Limits, Options
from opgraph.runtime.resources import open_device
from opgraph.runtime.session import Session

__all__ = ["Backend"]

_DEVICES = {"CPU": "cpu", "CUDA": "cuda", "CUDA:0": "cuda"}


class _Prepared(base.BackendRep):
    def __init__(self, model: onnx.ModelProto, device: str, options: Mapping[str, Any]) -> None:
        if device not in _DEVICES:
            raise Error(f"device must be one of {', '.join(_DEVICES)}, not {device!r}")
        graph = import_model(model, None, {}, {}, options.get("limits") or Limits())
        self._session = Session(graph, device=_DEVICES[device], **options)
        self._results = base.namedtupledict("Outputs", [port.name for port in model.graph.output])

    def run(self, inputs: Any, **_: Any) -> tuple[Any, ...]:
        """Take the inputs by name, or in the model's order. Strings come back as text."""
        if not isinstance(inputs, Mapping):
            given, wanted = inputs if isinstance(inputs, list | tuple) else [inputs], self._session.graph.inputs
            if len(given) != len(wanted):
                raise Error(f"the model has {len(wanted)} inputs, and {len(given)} were given")
            inputs = dict(zip(wanted, given, strict=True))
        return self._results(*map(_with_text, self._session.run(inputs)))


class Backend(base.Backend):
    """Further keyword arguments are those of `opgraph.Session`."""

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **options: Any) -> base.BackendRep:
        return _Prepared(model, device, options)

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **options: Any) -> bool:
        try:
            cls.prepare(model, device, **options)
        except Error:
            return False
        return True

    @classmethod
    def run_node(
        cls, node: onnx.NodeProto, inputs: Any, device: str = "CPU", outputs_info: Any = None, **options: Any
    ) -> tuple[Any, ...]:
        names = list(filter(None, node.input))
        feeds = dict(inputs if isinstance(inputs, Mapping) else zip(names, inputs, strict=True))
        ports = [_port(name, np.asarray(array)) for name, array in feeds.items()]
        results = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
        opset = helper.make_opsetid("", options.pop("opset_version", onnx.defs.onnx_opset_version()))
        model = helper.make_model(helper.make_graph([node], node.op_type, ports, results), opset_imports=[opset])
        return cls.run_model(model, feeds, device, **options)

    @classmethod
    def supports_device(cls, device: str) -> bool:
        try:
            open_device(_DEVICES[device], Options())
        except (KeyError, Error):
            return False
        return True


def _port(name: str, array: Array) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)


def _with_text(array: Array) -> Array:
    return np.asarray(np.frompyfunc(bytes.decode, 1, 1)(array), STRING) if array.dtype == STRING else array
