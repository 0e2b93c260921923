"""A training run that is saved and resumed."""

import pickle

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


def dropping(**options):
    graph = og.Graph()
    x, w = graph.input("x", ("N", 3)), graph.parameter("w", np.ones((3, 40), "float32"))
    _, y = og.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, ops.dropout(y)[0]), [0, x @ w])
    loss = ops.reduce_mean(ops.square(ops.dropout(y, 0.2)[0] - 1))
    return og.Session(graph, outputs=[loss], updates=training.adamw(loss), **options)


def test_a_seed_repeats_a_run_with_dropout(device, tmp_path):
    unbroken, resumed = dropping(seed=7, device=device), dropping(seed=7, device=device)
    first = losses(unbroken, range(3))
    assert (
        first == losses(dropping(seed=7, device=device), range(3)) != losses(dropping(seed=8, device=device), range(3))
    )
    training.save_checkpoint(unbroken, tmp_path / "run")
    training.load_checkpoint(resumed, tmp_path / "run")
    unpickled = pickle.loads(pickle.dumps(unbroken))
    resumed.profile({"x": np.ones((1, 3), "float32")})
    assert losses(resumed, range(3, 6)) == losses(unbroken, range(3, 6)) == losses(unpickled, range(3, 6))
    assert all(np.array_equal(resumed.state[name], unbroken.state[name]) for name in unbroken.state)
    with pytest.raises(og.Error, match="seed=7"):
        training.load_checkpoint(dropping(), tmp_path / "run")


def test_each_seeded_draw_is_new(device):
    graph = og.Graph()
    session = og.Session(
        graph, outputs=[ops.random_uniform(graph.constant(0.0), 1.0, [4]) for _ in "ab"], seed=0, device=device
    )
    assert len(np.unique([session.run(), session.run()])) == 16

    def drawn():
        with og.eager(seed=1, device=device):
            return [ops.random_uniform(0.0, 1.0, [4]).tolist() for _ in "ab"]

    assert drawn() == drawn() and len(np.unique(drawn())) == 8
    with pytest.raises(og.Error, match="seed must be a whole number"):
        og.Session(graph, seed=-1)
