"""Small ONNX models, and a comparison with ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import opgraph as og
from opgraph.importers.onnx.top_level import import_model

IR_VERSION = 10
onnxruntime.set_default_logger_severity(4)


def parse(text, opset=18, domains=""):
    return onnx.parser.parse_model(f'<ir_version: {IR_VERSION}, opset_import: ["": {opset}{domains}]> {text}')


def load(model, **options):
    return import_model(model, None, options.get("shapes", {}), options.get("constants", {}), og.Limits())


def normal(*shape, dtype="float32"):
    return np.random.default_rng([len(shape), *shape]).normal(size=shape).astype(dtype)


def integers(low, high, *shape, dtype="int64"):
    return np.random.default_rng([high - low, *shape]).integers(low, high, shape).astype(dtype)


def one_node(op, inputs, *, opset=18, outputs=1, fed=1, **attrs):
    """Return a model and its feeds. The first `fed` inputs have free sizes, and the others are initializers."""
    domain, _, op_type = op.rpartition(".")
    arrays = {f"x{place}": np.asarray(array) for place, array in enumerate(inputs) if array is not None}
    feeds = {name: array for name, array in arrays.items() if int(name[1:]) < fed}
    names = ["" if array is None else f"x{place}" for place, array in enumerate(inputs)]
    node = helper.make_node(op_type, names, [f"y{place}" for place in range(outputs)], domain=domain, **attrs)
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), [None] * array.ndim)
        for name, array in feeds.items()
    ]
    initializers = [numpy_helper.from_array(array, name) for name, array in arrays.items() if name not in feeds]
    graph = helper.make_graph(
        [node], op, ports, list(map(helper.make_empty_tensor_value_info, node.output)), initializers
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION), feeds


def assert_as_runtime(model, *runs):
    """Return the graph, having checked that it gives ONNX Runtime's results for each set of feeds."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    peer, graph = onnxruntime.InferenceSession(model.SerializeToString(), options), load(model)
    session = og.Session(graph)
    for feeds in runs:
        for got, want in zip(session.run(feeds), peer.run(None, feeds), strict=True):
            if want.dtype.kind == "f":
                np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5, strict=True)
            elif want.dtype.kind == "O":
                assert [text.decode() for text in got.flat] == list(want.flat)
                assert got.shape == want.shape
            else:
                np.testing.assert_array_equal(got, want, strict=True)
    return graph
