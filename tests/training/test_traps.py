"""Dropout, calls on symbolic sizes alone, and empty batches."""

import numpy as np
import pytest

import opgraph as og
from opgraph import ops, training


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("shape", [(4000,), ("N",)])
def test_dropout_draws_anew_and_its_gradient_uses_the_same_draw(device, shape, optimize):
    graph = og.Graph()
    x = graph.input("x", shape)
    (y, kept), (other, _) = ops.dropout(x, 0.25), ops.dropout(x, 0.25)
    outputs = [y, kept, other, *og.gradients(ops.reduce_sum(y), [x])]
    session, feeds = og.Session(graph, outputs=outputs, device=device, optimize=optimize), {x: np.full(4000, 3, "f")}
    y, kept, other, slopes = session.run(feeds)
    assert abs(kept.mean() - 0.75) < 0.05
    np.testing.assert_allclose([y, slopes], [kept * 4, kept * 4 / 3], rtol=1e-6)
    assert (y != other).any() and (y != session.run(feeds)[0]).any()


def test_dropout_of_none_and_of_all():
    x = np.float32([1, -2, np.inf])
    assert ops.dropout(x, 0).y.tolist() == x.tolist()
    assert ops.dropout(x, 1).y.tolist() == [0, 0, 0]


def test_a_symbolic_size_leads_to_the_graph_that_it_was_read_from():
    first, second = og.Graph(), og.Graph()
    length, _ = first.input("x", ("T",)).shape[0], second.input("x", ("T",)).shape[0]
    places = ops.progression(0, 1, length + 1)
    (mask,) = og.Session(first, outputs=[places[:, None] >= places]).run({"x": [0.0, 0.0]})
    assert mask.tolist() == np.tri(3, dtype=bool).tolist()


def test_so_it_does_in_a_copy_and_in_a_branch():
    graph = og.Graph()
    ops.multiply(graph.input("x", ("T",)), graph.constant([1.0], name="w"), name="y")
    copy = training.unfreeze(graph, "w")
    (length,) = copy["y"].shape
    z = og.cond(copy["y"][0] > 0, lambda: ops.progression(0.0, 2.0, length), lambda: ops.broadcast_to(7.0, [length]))
    session = og.Session(copy, outputs=[z])
    assert [session.run({"x": [sign, 0.0]})[0].tolist() for sign in (1.0, -1.0)] == [[0, 2], [7, 7]]


@pytest.mark.parametrize("op", [ops.batch_norm, ops.cudnn_batch_norm, ops.SpatialBN])
def test_an_empty_batch_keeps_the_running_statistics(device, op):
    graph = og.Graph()
    mean, variance = (graph.parameter(name, [number], trainable=False) for name, number in (("m", 2.0), ("v", 5.0)))
    y, new_mean, new_variance, *_ = op(
        graph.input("x", ("N", 1)), graph.parameter("gamma", [1.0]), [0.0], mean, variance
    )
    updates = {mean: new_mean, variance: new_variance} | training.sgd(ops.reduce_sum(y), learning_rate=1)
    session = og.Session(graph, outputs=[y], updates=updates, device=device)
    session.run({"x": np.zeros((0, 1), "float32")})
    assert [session.state[name].item() for name in ("m", "v", "gamma")] == [2, 5, 1]
    session.run({"x": np.float32([[0], [1]])})
    assert session.state["m"] < 2
