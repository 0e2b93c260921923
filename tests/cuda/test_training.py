"""A small residual network trains as it does on the reference device."""

import numpy as np
import pytest

import opgraph as og
from cuda_support.comparing import assert_close, normal
from opgraph import ops


def train(optimizer, **options):
    graph, updates = og.Graph(), {}

    def layer(x, name, size):
        w = graph.parameter(f"{name}/w", normal(8, x.shape[1], size, size) / 4)
        vectors = [graph.parameter(f"{name}/{n}", np.ones(8, "float32"), trainable=n < 2) for n in range(4)]
        y, updates[vectors[2]], updates[vectors[3]] = ops.batch_norm(ops.conv(x, w, pad="same"), *vectors)
        return y

    x = ops.max_pool(ops.relu(layer(graph.input("x", (8, 3, 12, 12), "float32"), "stem", 3)), size=3, stride=2)
    x = ops.relu(layer(ops.relu(layer(x, "first", 3)), "second", 1) + x)
    logits = ops.matmul(ops.reduce_mean(x, (2, 3)), graph.parameter("dense", normal(8, 5)))
    loss = og.training.softmax_cross_entropy(logits, np.arange(8) % 5)
    session = og.Session(graph, outputs=[loss], updates=updates | optimizer(loss), strict=True, **options)
    losses = [session.run({"x": normal(8, 3, 12, 12, seed=step % 2)})[0] for step in range(5)]
    return np.array(losses), session.state["stem/w"], session.state["second/3"]


@pytest.mark.parametrize(
    "optimizer", [lambda loss: og.training.sgd(loss, learning_rate=0.05, momentum=0.9), og.training.adam]
)
def test_float32(optimizer):
    for got, want in zip(train(optimizer, device="cuda"), train(optimizer, device="reference"), strict=True):
        assert_close(got, want, 1e-4)


def test_half_width_products_with_float32_parameters():
    def optimizer(loss):
        return og.training.sgd(loss, learning_rate=0.05)

    expected = train(optimizer, device="reference")
    for got, want in zip(train(optimizer, device="cuda", precision="float16"), expected, strict=True):
        assert_close(got, want, 1e-2)
