"""Optimisers that take gradients, clipping and accumulation."""

import numpy as np
import pytest

import opgraph as og
from opgraph import ops, training
from opgraph.training import accumulate, clip_by_global_norm, clip_by_value

MOMENTUM = {"learning_rate": 0.05, "momentum": 0.9}


def line():
    graph = og.Graph()
    w, b = graph.parameter("w", [1.0, -2, 3]), graph.parameter("b", 0.5)
    return graph, ops.reduce_mean(ops.square(ops.reduce_sum(graph.input("x", ("N", 3)) * w, 1) + b))


# The weights that PyTorch 2.13 reaches in six batches.
@pytest.mark.parametrize(
    ("step", "reached"),
    [
        (lambda g: training.adamw(g, learning_rate=0.1, weight_decay=0.2), [0.390312, -2.303198, 2.127299, -0.125478]),
        (lambda g: training.sgd(clip_by_value(g, 4), **MOMENTUM), [1.400958, -3.735014, 0.65914, -1.639835]),
        (lambda g: training.sgd(clip_by_global_norm(g, 12), **MOMENTUM), [1.199193, -2.751366, 1.298075, -1.633002]),
        (
            lambda g: accumulate(g, 3, lambda mean: training.adam(clip_by_global_norm(mean, 12), learning_rate=0.1)),
            [0.800087, -2.200118, 2.799877, 0.307324],
        ),
    ],
    ids=["adamw", "by value", "by norm", "accumulated"],
)
def test_steps_reach_pytorchs_weights(device, step, reached):
    graph, loss = line()
    session = og.Session(graph, outputs=[loss], updates=step(training.parameter_gradients(loss)), device=device)
    for batch in range(6):
        session.run({"x": np.float32([[1, 2, 3], [-1, 0.5, 2]]) * (1 + batch) / 3})
    np.testing.assert_allclose([*session.state["w"], session.state["b"]], reached, atol=1e-5)


def test_a_fed_gradient_must_have_its_parameters_shape():
    graph, _ = line()
    updates = training.sgd({graph["w"]: graph.input("g", (None,))}, learning_rate=1)
    session = og.Session(graph, outputs=["b"], updates=updates)
    with pytest.raises(og.Error, match="the gradient of w"):
        session.run({"g": [1.0]})
    session.run({"g": [1.0, 1, 1]})
    assert session.state["w"].tolist() == [0, -3, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph, g: training.adam({}), "must map parameters"),
        (lambda graph, g: training.adam({graph["x"]: graph["x"]}), "only a float parameter"),
        (lambda graph, g: training.adam({graph["w"]: graph["b"]}), "but its gradient is"),
        (lambda graph, g: training.adam({graph["w"]: np.ones(3)}), "must be a Value"),
        (lambda graph, g: training.adam(g, ["w"]), "parameters go with a loss"),
        (lambda graph, g: clip_by_value(g, -1), "limit must be"),
        (lambda graph, g: accumulate(g, 0, training.adam), "batches must be"),
        (lambda graph, g: accumulate(g, 2, lambda mean: None), "must return updates"),
    ],
)
def test_bad_arguments(call, message):
    graph, loss = line()
    with pytest.raises(og.Error, match=message):
        call(graph, training.parameter_gradients(loss))
