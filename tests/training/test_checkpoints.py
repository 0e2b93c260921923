"""A training run that is saved and resumed."""

import numpy as np
import pytest

import opgraph as og
from opgraph import ops, training


def trainer(optimizer=training.adam, width=3, **options):
    graph = og.Graph()
    x = graph.input("x", ("N", 3))
    w, scale = graph.parameter("w", np.eye(3, dtype="float32")), graph.parameter("scale", np.ones(width, "float32"))
    _, y = og.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, ops.tanh(y @ w)), [0, x])
    loss = ops.reduce_mean(ops.square(y * ops.reduce_mean(scale) - 1))
    return og.Session(graph, outputs=[loss], updates=optimizer(loss, learning_rate=0.1), **options)


def losses(session, steps):
    return [session.run({"x": np.random.default_rng(step).random((2 + step, 3), "float32")})[0] for step in steps]


def test_a_resumed_run_equals_an_unbroken_one(device, tmp_path):
    unbroken, resumed = trainer(device=device), trainer(device=device)
    losses(unbroken, range(3))
    training.save_checkpoint(unbroken, tmp_path / "run")
    training.load_checkpoint(resumed, tmp_path / "run")
    assert losses(resumed, range(3, 6)) == losses(unbroken, range(3, 6))
    assert all(np.array_equal(resumed.state[name], unbroken.state[name]) for name in unbroken.state)


def test_a_wrong_file_is_named_and_changes_nothing(tmp_path):
    session = trainer()
    for name, other in {"sgd": trainer(training.sgd), "wider": trainer(width=4)}.items():
        losses(other, [0])
        training.save_checkpoint(other, tmp_path / name)
    session.graph.save(tmp_path / "graph")
    (tmp_path / "cut").write_bytes((tmp_path / "sgd").read_bytes()[:-4])
    causes = {"sgd": "only the session has", "wider": "scale", "graph": "no checkpoint", "cut": "cannot read"}
    for name, cause in (causes | {"missing": "No such file"}).items():
        with pytest.raises(og.Error, match=cause):
            training.load_checkpoint(session, tmp_path / name)
    assert np.array_equal(session.state["w"], np.eye(3))
