"""On the CPU, a step writes its updates over the old values."""

import sys
import tracemalloc

import numpy as np
import pytest

import opgraph as og
from opgraph import ops

UPDATES = {
    "swap": lambda a, b, c: (b, a, c),
    "each_reads_the_next": lambda a, b, c: (a + b, b * c, c - a),
    "shared_value": lambda a, b, c: (total := a + b, total, total * c),
    "own_row": lambda a, b, c: (a - a[0], b + ops.transpose(b), c + ops.flip(c, 0)),
    "constant_and_product": lambda a, b, c: (a.graph.constant(np.ones(a.shape, "float32")), b @ a / 40, c * 0 + a),
    "read_after_its_update": lambda a, b, c: (new := a * 2, b + ops.reduce_mean(new + a), c + a),
    "joined": lambda a, b, c: (ops.concat([a[:, 5:] * 2, a[:, :5] + 1], 1), b, c),
    "looped": lambda *abc: og.while_loop(lambda i, *_: i < 2, lambda i, a, b, c: (i + 1, b, a + c, -c), [0, *abc])[1:],
    "rows": lambda a, b, c: (
        a + ops.gather_grad(b[:3], [7, 1, 7], a.shape),
        b + ops.gather_grad(b, np.arange(40)[::-1], b.shape),
        ops.gather_grad(a[:, :2], [3, 3], c.shape, axis=1) + c,
    ),
}


@pytest.mark.parametrize("name", UPDATES)
def test_every_update_reads_the_old_values(name):
    graph, rng = og.Graph(), np.random.default_rng(0)
    old = [graph.parameter(each, rng.standard_normal((40, 40), "float32")) for each in "abc"]
    updates = dict(zip(old, UPDATES[name](*old), strict=True))
    outputs = [updates[old[2]] + 0] if name == "swap" else [updates[old[2]]]
    ours, plain = (og.Session(graph, outputs=outputs, updates=updates, device=each) for each in ("cpu", "reference"))
    results = [(ours.run()[0], plain.run()[0]) for _ in range(3)]
    for got, want in [*results, *((ours.state[each], plain.state[each]) for each in old)]:
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)


@pytest.fixture
def embedding():
    graph = og.Graph()
    table = graph.parameter("table", np.ones((20_000, 16), "float32"))
    other = graph.parameter("other", np.ones(16, "float32"))
    return graph, table, ops.reduce_sum(ops.gather(table, graph.input("rows", ("N",), "int64")) * other)


@pytest.mark.parametrize("optimizer", [og.training.sgd, og.training.adamw])
def test_a_step_makes_no_copy_of_the_state(embedding, optimizer):
    graph, table, loss = embedding
    trainer = og.Session(graph, outputs=[loss], updates=optimizer(loss, learning_rate=0.5))
    trainer.run({"rows": [5, 2, 5]})
    tracemalloc.start()
    trainer.run({"rows": [5, 2, 5]})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < trainer.state[table].nbytes / 10


def test_plain_descent_touches_only_the_rows_that_it_used(embedding):
    graph, table, loss = embedding
    trainer = og.Session(graph, outputs=[loss], updates=og.training.sgd(loss, learning_rate=0.25))
    steps = trainer.profile({"rows": [5, 2, 5]})
    assert {step.kernel for step in steps if step.task.outputs[0].shape == table.shape} == {"check indexes", "add rows"}
    trainer.run({"rows": [5, 2, 5]})
    assert trainer.state[table][:7, 0].tolist() == [1, 1, 0.75, 1, 1, 0.5, 1]


def test_a_step_that_fails_stores_nothing(embedding):
    graph, table, _ = embedding
    first, last = graph.parameter("first", np.ones((20_000, 16), "float32")), graph.input("last", (1,), "int64")
    ones = np.ones((1, 16), "float32")
    updates = {first: first + 1, table: table + ops.gather_grad(ones, last, table.shape)}
    trainer = og.Session(graph, outputs=[], updates=updates)
    trainer.run({last: [3]})
    with pytest.raises(og.Error, match="out of range"):
        trainer.run({last: [20_000]})
    assert (trainer.state[first] == 2).all() and trainer.state[table].sum() == 20_001 * 16


def test_what_a_reader_holds_stays_as_it_is(embedding):
    graph, table, loss = embedding
    trainer = og.Session(graph, outputs=[], updates={table: table + 1})
    evaluator, losses = og.Session(graph, outputs=[loss], state=trainer.state), []
    for _ in range(3):
        trainer.run()
        losses += evaluator.run({"rows": [0]})
    frozen = og.training.freeze(graph, trainer.state, [loss])
    trainer.run()
    assert [*losses, *og.Session(frozen).run({"rows": [0]})] == [32, 48, 64, 64]
    assert (table.node.attrs["array"] == 1).all()


def test_strings_are_stored_beside_numbers():
    graph = og.Graph()
    count, last = graph.parameter("count", np.float32(0)), graph.parameter("last", np.array([b"", b""], object))
    words = graph.input("words", (2,), "string")
    session = og.Session(graph, outputs=[], updates={count: count + 1, last: words})
    fed = np.array([b"one" * 9, bytes(bytearray(b"two"))], object)
    references = sys.getrefcount(fed[1])
    session.run({words: fed})
    is_owned = sys.getrefcount(fed[1]) > references
    assert is_owned and session.state[last].tolist() == fed.tolist() and session.state[count] == 1
