import numpy as np
import pytest

import opgraph as og

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")


class Exported:
    """A graph's ONNX file, beside a session of the graph itself."""

    def __init__(self, graph, path, inputs, outputs):
        og.export(graph, path, inputs=inputs, outputs=outputs)
        onnx.checker.check_model(path, full_check=True)
        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = 4, 1
        self.model, self.runtime = onnx.load(path), onnxruntime.InferenceSession(path, options)
        self.session = og.Session(graph, inputs, outputs, device="reference", optimize=False)

    @property
    def op_types(self):
        return [node.op_type for node in self.model.graph.node]

    def agrees(self, **feeds):
        feeds = {name: np.asarray(array) for name, array in feeds.items()}
        for got, wanted in zip(self.runtime.run(None, feeds), self.session.run(feeds), strict=True):
            np.testing.assert_allclose(got, wanted, rtol=2e-5, atol=2e-5, strict=True)


@pytest.fixture
def exported(tmp_path):
    return lambda graph, outputs=None, inputs=None: Exported(graph, tmp_path / "model.onnx", inputs, outputs)


@pytest.fixture
def noise():
    generator = np.random.default_rng(0)
    return lambda *shape: generator.standard_normal(shape, "float32")
