"""The arguments of gradients, losses, optimisers and freezing."""

from pathlib import Path

import numpy as np
import pytest

import opgraph as og
from opgraph import ops, training

PITFALLS = Path(__file__).parents[1] / "pitfalls"
ONES = np.ones((2, 3), "float32")


@pytest.fixture
def graph():
    graph = og.Graph()
    y = ops.multiply(graph.input("x", ("N", 3)), graph.parameter("w", [1.0, 2.0, 3.0]), name="y")
    ops.reduce_sum(y, name="loss")
    graph.constant([1, 2], name="integers")
    return graph


def test_an_upstream_of_another_batch_is_not_stretched(graph, device):
    gradients = og.gradients(graph["y"], "w", upstream=graph.input("dy", (None, 3)))
    session = og.Session(graph, outputs=gradients, device=device)
    assert session.run({"x": ONES, "dy": 5 * ONES})[0].tolist() == [10, 10, 10]
    with pytest.raises(og.Error, match='"upstream"'):
        session.run({"x": ONES, "dy": ONES[:1]})


@pytest.mark.parametrize(("logits", "dtype"), [((2, 3), "float32"), ((2, 3, 3), "int64")])
def test_transposed_labels_are_not_refolded(graph, device, logits, dtype):
    loss = training.softmax_cross_entropy(graph.input("logits", None), graph.input("labels", None, dtype))
    session = og.Session(graph, outputs=[loss], device=device)
    feeds = {"logits": np.zeros(logits, "float32"), "labels": np.eye(2, 3, dtype=dtype)}
    assert session.run(feeds)[0] == pytest.approx(np.log(3))
    with pytest.raises(og.Error, match='"labels"'):
        session.run({**feeds, "labels": feeds["labels"].T})


def test_a_name_is_found_from_inside_a_branch(graph):
    w = graph["w"]
    slope = og.cond(w[0] > 0, lambda: og.gradients(ops.reduce_sum(w * w), "w")[0], lambda: w)
    assert og.Session(graph, outputs=[slope]).run()[0].tolist() == [2, 4, 6]


@pytest.mark.parametrize(
    ("optimiser", "settings", "expected"),
    [
        (training.sgd, {"momentum": 0.5, "weight_decay": 1}, [0.7, 1.6, 2.5]),
        (training.adam, {"beta1": 0.5, "beta2": 0.5, "epsilon": 2}, [0.95, 1.95, 2.95]),
    ],
)
def test_settings_may_be_numpy_numbers(graph, optimiser, settings, expected):
    updates = optimiser(graph["loss"], learning_rate=np.float64(0.1), **{k: np.float64(v) for k, v in settings.items()})
    session = og.Session(graph, outputs=[], updates=updates)
    session.run({"x": ONES})
    np.testing.assert_allclose(session.state["w"], expected, rtol=1e-6)


def test_freeze_takes_either_name_and_plain_lists(graph):
    for name in "w", "w:0":
        frozen = training.freeze(graph, {name: [1.0, 0.5, 0.0]}, "loss")
        assert og.Session(frozen).run({"x": ONES}) == [3]


def test_a_copy_still_tells_why_a_tensor_is_hidden():
    graph = og.load(PITFALLS / "while_dynamic_lstm" / "graph.pb")
    name = next(name for name in graph.hidden if name.endswith("Sigmoid"))
    with pytest.raises(og.Error, match=r"cannot be fed or fetched: .*loop"):
        training.unfreeze(graph, "*")[name]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda g: og.gradients(g["loss"], None), "xs must be names or Values"),
        (lambda g: og.gradients(g["y"], "w"), "not a scalar: pass upstream="),
        (lambda g: og.gradients(g["y"], "w", [[1, 2], [1]]), "cannot make an array"),
        (lambda g: og.gradients(g["y"], "w", [1, 2, 3]), "upstream must have the shape"),
        (lambda g: og.gradients(g["loss"], "integers"), "only tensors of floats"),
        (lambda g: og.gradients(g["loss"], og.Graph().input("x", ())), "another graph"),
        (lambda g: training.softmax_cross_entropy(g["loss"], [0]), "last axis is the classes"),
        (lambda g: training.softmax_cross_entropy(g["y"], [[0], [1]]), "one class for each example"),
        (lambda g: training.adam(g["y"]), "must be a scalar"),
        (lambda g: training.adam(g["loss"], 0.1), "parameters must be names or Values, not a float"),
        (lambda g: training.adam(g["loss"], "x"), "only a parameter"),
        (lambda g: training.adam(ops.reduce_sum(g["x"])), "no parameter to train"),
        (lambda g: training.adam(g["loss"], beta1=1), "beta1 must be a number from 0 to below 1"),
        (lambda g: training.sgd(g["loss"], learning_rate=-1), "learning_rate must be a number from 0,"),
        (lambda g: training.sgd(g["loss"], learning_rate=g["w"]), "or a scalar Value"),
        (lambda g: training.unfreeze("model.pb", "w"), "needs a Graph"),
        (lambda g: training.unfreeze(g, []), "at least one"),
        (lambda g: training.unfreeze(g, "dense/*"), "matches no float constant"),
        (lambda g: training.unfreeze(g, "integers"), "only a float constant"),
        (lambda g: training.freeze(g, {}), "no value for the parameter 'w'"),
        (lambda g: training.freeze(g, {"w": ONES}), r"the state holds float32\[2, 3\]"),
        (lambda g: training.freeze(g, og.Session(g)), "not a Session"),
        (lambda g: training.freeze(g, og.Session(og.Graph()).state), "another graph"),
    ],
)
def test_a_mistake_is_named(graph, mistake, words):
    with pytest.raises(og.Error, match=words):
        mistake(graph)
