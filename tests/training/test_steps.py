"""Training steps against PyTorch's, and fine-tuning an imported graph."""

from pathlib import Path

import numpy as np
import pytest

import opgraph as og
from graphdefs import GraphDef
from opgraph import ops, training

TORCH = dict(np.load(Path(__file__).with_name("pytorch.npz")))


@pytest.mark.parametrize(
    ("optimiser", "settings"), [("sgd", {"learning_rate": 0.1, "momentum": 0.9}), ("adam", {"learning_rate": 0.02})]
)
def test_a_residual_network_gives_pytorchs_losses(device, optimiser, settings):
    graph, updates, ones = og.Graph(), {}, np.ones(6, "float32")

    def layer(x, name):
        gamma, beta = graph.parameter(f"{name}/gamma", ones), graph.parameter(f"{name}/beta", 0 * ones)
        mean, var = (graph.parameter(f"{name}/{k}", v * ones, trainable=False) for k, v in (("mean", 0), ("var", 1)))
        x = ops.conv(x, graph.parameter(name, TORCH[name]), pad=1)
        y, updates[mean], updates[var] = ops.batch_norm(x, gamma, beta, mean, var, epsilon=1e-5)
        return y

    x = ops.max_pool(ops.relu(layer(graph.input("x", ("N", 2, "H", "W")), "w0")), 2)
    y = ops.relu(layer(ops.relu(layer(x, "w1")), "w2") + x)
    logits = ops.reduce_mean(y, (2, 3)) @ graph.parameter("dense", TORCH["dense"])
    loss = training.softmax_cross_entropy(logits, graph.input("labels", ("N",), "int64"))
    updates |= getattr(training, optimiser)(loss, weight_decay=0.01, **settings)
    session = og.Session(graph, outputs=[loss], updates=updates, device=device)
    losses = [session.run({"x": x, "labels": y})[0] for x, y in zip(TORCH["images"], TORCH["labels"], strict=True)]
    np.testing.assert_allclose(losses, TORCH[f"{optimiser}_losses"], rtol=0, atol=1e-3)
    np.testing.assert_allclose(session.state["w2/var"], TORCH[f"{optimiser}_var"], rtol=1e-3)


def test_a_frozen_graph_is_tuned_and_frozen_again(tmp_path):
    source, x = GraphDef(), np.eye(2, dtype="float32")
    read = source.node("Identity", source.const(0 * x, name="w"), name="w/read")
    source.node("MatMul", source.placeholder("x", (None, 2)), read, name="y")
    (tmp_path / "g.pb").write_bytes(source.message.SerializeToString())
    graph = training.unfreeze(og.load(tmp_path / "g.pb"), "w/read")
    loss = training.softmax_cross_entropy(graph["y"], x)
    session = og.Session(graph, outputs=[loss], updates=training.sgd(loss, learning_rate=graph.input("rate", ())))
    session.run({"x": x, "rate": 4.0})
    frozen = training.freeze(graph, session.state)
    assert (frozen.parameters, [value.name for value in frozen.inputs]) == ([], ["x:0"])
    np.testing.assert_allclose(og.Session(frozen, outputs=["y"]).run({"x": x})[0], 2 * x - 1, rtol=1e-6)


def test_branches_see_an_unfrozen_constant_and_a_pinned_one_is_refused():
    graph = og.Graph()
    w, x = graph.constant([2.0], name="layer/w"), graph.input("x", ())
    og.cond(x > 0, lambda: w * x, lambda: -w)
    session = og.Session(training.unfreeze(graph, "layer/*"))
    session.state["layer/w"] = [5.0]
    assert [session.run({"x": number})[0].item() for number in (3.0, -3.0)] == [15, -5]
    graph.pinned[w] = "reader"
    with pytest.raises(og.Error, match='built into the node "reader"'):
        training.unfreeze(graph, "layer/w")
