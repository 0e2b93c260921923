import numpy as np
import pytest

import opgraph as og
from opgraph import ops


@pytest.fixture
def counter():
    graph = og.Graph()
    total = graph.parameter("total", np.zeros(2, "float32"))
    picked = ops.gather(graph.constant([1.0, 10.0]), graph.input("i", (), "int64"))
    ops.add(total, picked, name="next")
    return graph


def test_update_is_stored_only_after_a_run_succeeds(counter, device):
    session = og.Session(counter, outputs=["total"], updates={"total": "next"}, device=device)
    assert session.run({"i": 1})[0].tolist() == [0, 0]
    with pytest.raises(og.Error, match="index 2"):
        session.run({"i": 2})
    assert session.run({"i": 0})[0].tolist() == [10, 10]
    assert session.state["total"].tolist() == [11, 11]
    assert og.Session(counter, device=device).state["total"].tolist() == [0, 0]


def test_state_shares_no_memory_with_the_caller(counter, device):
    session = og.Session(counter, outputs=["next"], updates={"total": "next"}, device=device)
    given = np.ones(2, "float32")
    session.state["total"] = given
    for array in given, session.run({"i": 0})[0], session.state["total"]:
        array[:] = -1
    assert session.state["total"].tolist() == [2, 2]


def test_packed_weights_follow_the_state(device):
    graph = og.Graph()
    w = graph.parameter("w", np.ones((32, 32, 3, 3), "float32"))
    y = ops.reduce_max(ops.conv(graph.input("x", (1, 32, 3, 3)), w))
    trainer = og.Session(graph, outputs=[], updates={w: w * 2}, device=device)
    reader = og.Session(graph, outputs=[y], state=trainer.state, device=device)
    feeds = {"x": np.ones((1, 32, 3, 3), "float32")}
    assert reader.run(feeds)[0] == pytest.approx(288)
    trainer.run()
    assert reader.run(feeds)[0] == pytest.approx(576)
    reader.state[w] = np.zeros((32, 32, 3, 3), "float32")
    assert reader.run(feeds)[0] == 0


def test_bad_state_is_refused(counter):
    state = og.Session(counter).state
    with pytest.raises(og.Error, match=r"must be float32\[2\]"):
        state["total"] = np.zeros(3, "float32")
    with pytest.raises(og.Error, match="Did you mean 'total'"):
        state["totl"]
    with pytest.raises(og.Error, match="only a parameter"):
        og.Session(counter, updates={"next": "total"})
