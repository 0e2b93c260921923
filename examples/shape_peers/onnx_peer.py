"""A call as one ONNX node: what ONNX infers for it, and what ONNX Runtime makes of it."""

from typing import Any

import numpy as np
import onnx
import onnxruntime
from layouts import in_layout, input_shapes
from onnx import helper

from opgraph.testing import Call

OPSET = 22


def window(attrs: dict[str, Any]) -> dict[str, Any]:
    given = {"strides": attrs["stride"], "dilations": attrs.get("dilation"), "kernel_shape": attrs.get("size")}
    if attrs["pad"] == "same":
        return given | {"auto_pad": "SAME_UPPER"}
    return given | {"pads": [pair[end] for end in (0, 1) for pair in attrs["pad"]]}


def node_for(op: str, attrs: dict[str, Any]) -> tuple[str, dict[str, Any], list[Any]] | None:
    """Return ONNX's op, its attributes and its constant inputs, or None if it cannot say the same."""
    match op:
        case "conv" if not attrs["cover_all"]:
            return "Conv", window(attrs) | {"group": attrs["groups"]}, []
        case "deconv":
            return "ConvTranspose", window(attrs) | {"group": attrs["groups"], "output_shape": attrs["out_size"]}, []
        case "max_pool" | "avg_pool":
            kind = "MaxPool" if op == "max_pool" else "AveragePool"
            return kind, window(attrs) | {"ceil_mode": int(attrs["cover_all"] and attrs["pad"] != "same")}, []
        case "normalize":
            return "BatchNormalization", {}, []
        case "slice":
            start, size, step = (np.array(attrs[name], np.int64) for name in ("start", "size", "step"))
            stop = np.where(start + size * step < 0, -(2**62), start + size * step)
            return "Slice", {}, [start, stop, np.arange(len(start)), step]
        case "matmul" if not (attrs["transpose_a"] or attrs["transpose_b"]):
            return "MatMul", {}, []
    return None


def model_for(call: Call) -> onnx.ModelProto | None:
    if (found := node_for(call.op.name, dict(call.attrs))) is None:
        return None
    kind, attrs, arrays = found
    inputs = [
        helper.make_tensor_value_info(f"x{place}", onnx.TensorProto.FLOAT, shape)
        for place, shape in enumerate(input_shapes(call))
    ]
    constants = [onnx.numpy_helper.from_array(array, f"c{place}") for place, array in enumerate(arrays)]
    given = {name: value for name, value in attrs.items() if value not in (None, (), [])}
    node = helper.make_node(kind, [each.name for each in (*inputs, *constants)], ["y"], **given)
    y = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph([node], kind, inputs, [y], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=10)


def shapes(call: Call) -> Any:
    if (model := model_for(call)) is None:
        return NotImplemented
    y = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph.output[0].type.tensor_type
    sizes = tuple(size.dim_value if size.HasField("dim_value") else None for size in y.shape.dim)
    return [in_layout(call, sizes) if y.HasField("shape") else None]


def kernel(call: Call) -> Any:
    onnxruntime.set_default_logger_severity(4)
    session = onnxruntime.InferenceSession(model_for(call).SerializeToString(), providers=["CPUExecutionProvider"])
    feeds = {f"x{place}": np.ones(shape, np.float32) for place, shape in enumerate(input_shapes(call))}
    return [in_layout(call, session.run(None, feeds)[0].shape)]
