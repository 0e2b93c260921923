"""Each spelling of a fused op is recognised, each near miss is not, and the results stay."""

import math

import numpy as np
import pytest

import opgraph as og
from opgraph import ops
from opgraph.passes.plan_graph import PlanGraph

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2, 3, 6, 6)).astype("float32")
GAMMA, BETA = RNG.normal(size=(2, 6)).astype("float32")
MASK = RNG.normal(size=(2, 1, 1, 6)).astype("float32")
SEEN = np.tri(6, k=1, dtype=bool)
ONES, ROOT_HALF, SLOPE = np.ones(36, "float32"), math.sqrt(0.5), math.sqrt(2 / math.pi)


def mean(x, axis=-1):
    return ops.reduce_mean(x, axis, keepdims=True)


def torch_norm(x, axis=-1, power=2.0, gamma=GAMMA):
    centered = x - mean(x, axis)
    return centered / ops.sqrt(mean(centered**power, axis) + 1e-3) * gamma + BETA


def tensorflow_norm(x, sign=1, gamma=GAMMA):
    scale = ops.rsqrt(mean(ops.square(x - mean(x))) + 1e-3) * gamma
    return x * scale + (BETA - sign * mean(x) * scale)


def keras_norm(x, ones=ONES):
    return ops.normalize_batch(ops.reshape(x, (1, 36, 6, 1)), ones, 0 * ONES, epsilon=1e-3)


def attend(x, scores=lambda s: s / 3 + MASK, axis=-1, **flags):
    return ops.matmul(ops.softmax(scores(ops.matmul(x, ops.tanh(x), transpose_b=True)), axis), ops.sin(x), **flags)


def with_weights(x):
    weights = ops.softmax(ops.matmul(x, x))
    return [ops.matmul(weights, x), weights]


def zeroed(x, earlier=lambda s: s):
    scores = ops.where(SEEN, earlier(ops.matmul(x, x)), -1e9)
    return ops.matmul(ops.where(SEEN, ops.softmax(scores), 0), x)


SPELLINGS = {
    "PyTorch's norm": (torch_norm, "layer_norm"),
    "TensorFlow's norm": (tensorflow_norm, "layer_norm"),
    "a norm of a sum": (lambda x: tensorflow_norm(x + ops.sin(x)), "sin add layer_norm"),
    "Keras's norm": (lambda x: ops.reshape(keras_norm(x).y, x.shape) * GAMMA + BETA, "layer_norm"),
    "a norm scaled twice": (lambda x: torch_norm(x) * GAMMA, "layer_norm multiply"),
    "a norm scaled along another axis": (lambda x: torch_norm(x, gamma=GAMMA[:, None]), "layer_norm multiply add"),
    "a gamma for each row": (lambda x: tensorflow_norm(x, gamma=GAMMA[:, None]), "layer_norm multiply add"),
    "erf": (lambda x: x * (ops.erf(x / math.sqrt(2)) + 1) * 0.5, "gelu"),
    "erfc": (lambda x: 0.5 * x * ops.erfc(-x * ROOT_HALF), "gelu"),
    "tanh": (lambda x: x * (0.5 * (1 + ops.tanh(SLOPE * (x + 0.044715 * x**3.0)))), "gelu"),
    "tanh, factored": (lambda x: 0.5 * x * (1 + ops.tanh(x * SLOPE * (1 + 0.044715 * x * x))), "gelu"),
    "GELU of a sum": (lambda x: (x + BETA) / 2 * (1 + ops.erf((x + BETA) * ROOT_HALF)), "add gelu"),
    "attention": (attend, "tanh sin attention"),
    "masks and scales": (lambda x: attend(x, lambda s: (MASK + s - GAMMA) * -0.5 + 1e-9), "tanh sin attention"),
    "a mask that replaces": (lambda x: attend(x, lambda s: ops.where(MASK > 0, s + 2, -3)), "tanh sin attention"),
    "weights that are zeroed": (zeroed, "transpose attention"),
    "flipped values": (lambda x: attend(x, transpose_b=True), "tanh sin transpose attention"),
    "heads in the batch": (lambda x: attend(ops.reshape(x, (6, 6, 6)), lambda s: s), "tanh sin attention"),
}
NEAR_MISSES = {
    "a norm along another axis": lambda x: torch_norm(x, axis=2),
    "a fourth moment": lambda x: torch_norm(x, power=4.0),
    "a mean that is added": lambda x: tensorflow_norm(x, sign=-1),
    "a mean of another tensor": lambda x: (x - mean(x * x)) * ops.rsqrt(mean(ops.square(x - mean(x * x))) + 1),
    "a batch norm with a scale": lambda x: keras_norm(x, 2 * ONES).y,
    "erf of another slope": lambda x: 0.5 * x * (1 + ops.erf(x * 0.707)),
    "erfc of the other sign": lambda x: 0.5 * x * ops.erfc(x * ROOT_HALF),
    "tanh without the cube": lambda x: 0.5 * x * (1 + ops.tanh(SLOPE * x)),
    "a gate of another tensor": lambda x: 0.5 * x * (1 + ops.erf(ops.sin(x) * ROOT_HALF)),
    "a softmax over the queries": lambda x: attend(x, axis=2),
    "flipped weights": lambda x: attend(x, transpose_a=True),
    "a mask that multiplies": lambda x: attend(x, lambda s: s * MASK),
    "scores that are subtracted": lambda x: attend(x, lambda s: MASK - s),
    "zeroed weights that another mask lets in": lambda x: zeroed(x, lambda s: s + np.full(6, -2e9, "float32")),
    "a choice that stretches the weights": lambda x: ops.where(SEEN, ops.softmax(x @ x[..., :1]), 0) @ x,
    "weights that are fetched": with_weights,
}


@pytest.fixture(autouse=True)
def reference_runs_fused_ops(monkeypatch):
    monkeypatch.setattr(PlanGraph, "has_fused_kernel", lambda self, op: "cuda" in op.kernels)


def checked_steps(build, **options):
    graph = og.Graph()
    outputs = build(graph.input("x", X.shape))
    outputs = list(outputs) if isinstance(outputs, list | tuple) else [outputs]
    session = og.Session(graph, outputs=outputs, device="reference", **options)
    plain = og.Session(graph, outputs=outputs, device="reference", optimize=False)
    for got, want in zip(session.run({"x": X}), plain.run({"x": X}), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5, strict=True)
    return [line.split()[0] for line in session.explain().splitlines() if line.endswith("]")]


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_spelling_is_recognised(name):
    build, steps = SPELLINGS[name]
    assert sorted(checked_steps(build)) == sorted(steps.split())


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_near_miss_is_left_alone(name):
    assert {"layer_norm", "gelu", "attention"}.isdisjoint(checked_steps(NEAR_MISSES[name]))


@pytest.mark.parametrize("name", SPELLINGS)
def test_exact_recognises_nothing(name):
    assert {"layer_norm", "gelu", "attention"}.isdisjoint(checked_steps(SPELLINGS[name][0], exact=True))


def test_the_statistics_of_keras_norm_can_still_be_read():
    assert "layer_norm" in checked_steps(keras_norm)


def test_a_norm_of_no_channels_is_empty():
    graph = og.Graph()
    centered = (x := graph.input("x", (2, 3, 0))) - mean(x, 1)
    y = centered * ops.rsqrt(mean(ops.square(centered), 1) + 1e-3)
    assert og.Session(graph, outputs=[y]).run({"x": np.ones(x.shape, "float32")})[0].shape == (2, 3, 0)
