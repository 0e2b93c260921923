"""The examples that fine-tune an LSTM and a transformer. ONNX Runtime must give the tuned model's outputs."""

import runpy
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

ROOT = Path(__file__).parents[2]
SEQUENCES = np.array([[5, 1, 7, 9, 4, 4, 8, 6, 10, 11, 5, 6, 7, 8], [6, 3, 5, *[0] * 11]])  # longer than in training

ENCODER = """
<ir_version: 8, opset_import: ["" : 17]>
encoder (int64[N, T] input_ids, int64[N, T] attention_mask) => (float[N, T, 16] hidden)
<int64[1] middle = {1}, float one = {1.0}, float far = {1e4}, float root = {4.0}>
{
    x = Gather(words, input_ids)
    q = MatMul(x, query)
    k = MatMul(x, key)
    turned = Transpose<perm = [0, 2, 1]>(k)
    products = MatMul(q, turned)
    scores = Div(products, root)
    kept = Cast<to = 1>(attention_mask)
    row = Unsqueeze(kept, middle)
    padding = Sub(one, row)
    penalty = Mul(padding, far)
    masked = Sub(scores, penalty)
    shares = Softmax(masked)
    v = MatMul(x, value)
    attended = MatMul(shares, v)
    both = Add(x, attended)
    hidden = LayerNormalization(both, gain)
}
"""


@pytest.fixture
def run_example(monkeypatch, tmp_path):
    def run(name, source, *options):
        monkeypatch.syspath_prepend(ROOT / "examples")
        monkeypatch.setenv("OMP_NUM_THREADS", "1")  # the models are tiny
        monkeypatch.setattr(sys, "argv", [name, str(source), str(tmp_path / "tuned.onnx"), *options])
        results = runpy.run_path(ROOT / "examples" / name)
        assert results["before"] < 0.6
        assert results["after"] > 0.95
        return results, onnxruntime.InferenceSession(tmp_path / "tuned.onnx")

    return run


def test_a_keras_lstm(run_example, tmp_path):
    with zipfile.ZipFile(ROOT / "tests" / "saved_models" / "cases.zip") as cases:
        cases.extractall(tmp_path, [name for name in cases.namelist() if "keras3_bilstm_masked/" in name])
    results, peer = run_example("fine_tune_lstm.py", next(tmp_path.rglob("saved_model.pb")).parent)
    (logits,) = peer.run(None, {peer.get_inputs()[0].name: SEQUENCES.astype("int32")})
    np.testing.assert_allclose(logits, results["predict"](SEQUENCES), rtol=1e-4, atol=1e-5)


def test_a_transformer(run_example, tmp_path, rng):
    model = onnx.parser.parse_model(ENCODER)
    shapes = {"words": (12, 16), "query": (16, 16), "key": (16, 16), "value": (16, 16), "gain": (16,)}
    for name, shape in shapes.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(rng.standard_normal(shape, "float32") / 4, name))
    onnx.save(model, tmp_path / "encoder.onnx")
    results, peer = run_example("fine_tune_transformer.py", tmp_path / "encoder.onnx", "0.05")
    (logits,) = peer.run(["logits"], results["feeds_of"](SEQUENCES))
    np.testing.assert_allclose(logits, results["predict"](SEQUENCES), rtol=1e-4, atol=1e-5)
