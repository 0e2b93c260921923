"""Gradients through branches, loops and lists."""

import numpy as np
import pytest

import opgraph as og
from depth import EXAMPLES, SEED
from opgraph import ops
from training.nests import assert_slopes, call, counted, list_of, nest

SEEDS = range(SEED, SEED + max(EXAMPLES // 4, 8))


@pytest.fixture
def given(rng):
    """x, w, a count, and feeds for them."""
    graph = og.Graph()
    x, w = graph.input("x", ("N", 3), "float64"), graph.input("w", (3, 3), "float64")
    n = graph.input("n", (), "int64")
    return x, w, n, {x: rng.standard_normal((4, 3)), w: rng.standard_normal((3, 3)) / 2, n: np.int64(3)}


def scalar(y):
    return ops.reduce_sum(ops.sin(y))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_nests(given, seed):
    x, w, n, feeds = given
    y = nest(seed, x, w, n, ["cond", "counted", "uncounted", "map"], depth=2)
    assert_slopes(scalar(y), feeds | {n: np.int64([3, 2, 3, 0][seed % 4])}, [x, w], ["reference", "cpu"][seed % 2])


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_second_order(given, seed):
    x, w, n, feeds = given
    y = nest(seed, x, w, n, ["cond", "counted"], depth=1) if seed % 4 else nest(seed, x, w, n, ["cond"], depth=2)
    dx, dw = og.gradients(scalar(y), [x, w])
    assert_slopes(scalar(dx) + scalar(dw), feeds, [x, w])


def growing(x, w, n):
    return counted(n, lambda i, y: [ops.concat([y, ops.tanh(y @ w)])], x)[0]


def turned_products(x, w, n):
    def step(i, y):
        y = ops.matmul(w[:2], ops.tanh(y), transpose_b=True)
        y = ops.matmul(w[1:], y[None], transpose_a=True)
        return [ops.matmul(y, w, transpose_a=True, transpose_b=True)[0]]

    return counted(n, step, x)[0]


def carried_weight_and_falling_counter(x, w, n):
    last = og.while_loop(lambda i, y, v: i >= 0, lambda i, y, v: (i - 2, ops.sin(y @ v + x[i]), v), [n, x, w])
    return last[1] @ last[2]


def embedded(x, w, n):
    return counted(n, lambda i, y: [ops.sin(y + ops.gather(w, ops.stack([i, i * 0, i]), 1)[:, 1:] @ x[i : i + 2])], w)[
        0
    ]


def stack_of_other_shapes(x, w, n):
    items = call("list_new", n * 0, -1, dtype=x.dtype, growable=True)
    (items,) = counted(n, lambda i, items: [call("list_set", items, call("list_length", items), x[: i + 1] @ w)], items)
    popped = call("list_set", call("list_resize", items, n - 1), n - 1, x * x)
    return ops.concat([call("list_concat", popped, -1), call("list_get", items, -1, n - 1)])


def repeated_indexes(x, w, n):
    items = call("list_scatter", list_of(x), w, [1, 3, 1])
    return call("list_gather", items, -1, [1, 1, 0]) * call("list_get", items, -1, n)


def split_rows(x, w, n):
    return call("list_get", call("list_split", list_of(w[:2]), x, [1, 3]), -1, 1) @ w


@pytest.mark.parametrize(
    "program",
    [
        growing,
        turned_products,
        embedded,
        carried_weight_and_falling_counter,
        stack_of_other_shapes,
        repeated_indexes,
        split_rows,
    ],
)
def test_awkward_programs(given, program):
    x, w, n, feeds = given
    assert_slopes(scalar(program(x, w, n)), feeds, [x, w])


def test_no_turn_gives_zero_where_the_slope_is_infinite(given):
    x, w, n, feeds = given
    gradients = og.gradients(scalar(counted(n, lambda i, y: [y @ ops.sqrt(w)], x)[0]), [w])
    assert not og.Session(x.graph, outputs=gradients).run(feeds | {w: np.zeros((3, 3)), n: 0})[0].any()


def test_the_gradient_sees_the_numbers_that_the_turns_drew(given, device):
    x, _, n, feeds = given

    def step(i, y):
        return og.cond(i > 0, lambda: [y * ops.random_uniform(np.float64(1), 2, ops.shape_of(y))], lambda: [y])

    (y,) = counted(n, step, x)
    session = og.Session(x.graph, list(feeds), [y, *og.gradients(ops.reduce_sum(y), [x])], device=device)
    result, slope = session.run(feeds)
    np.testing.assert_allclose(slope * feeds[x], result)


def test_a_counted_loop_saves_only_its_states_and_has_one_product_in_a_backward_turn(given, tmp_path):
    x, w, n, feeds = given
    (y,) = counted(n, lambda i, y: [ops.tanh(y @ w)], x)
    (dw,) = og.gradients(scalar(y), [w])
    forward, backward = (node.attrs["body"].running_nodes() for node in x.graph.nodes if node.subgraphs)
    writes = [node for node in forward if node.op.name == "list_set"]
    assert [(node.input(2).shape, node.attrs["grow"]) for node in writes] == [(x.shape, False)] * 2
    assert [node.op.name for node in backward].count("matmul") == 1

    x.graph.save(tmp_path / "graph")
    by_name = {value.name: array for value, array in feeds.items()}
    results = [og.Session(each, outputs=[dw.name]).run(by_name) for each in (x.graph, og.load(tmp_path / "graph"))]
    np.testing.assert_array_equal(*results)


def test_weights_inside_a_branch_in_a_loop_are_unfrozen_trained_and_frozen():
    graph = og.Graph()
    x, n = graph.input("x", (2,)), graph.input("n", (), "int64")

    def scaled(y):
        return [y * graph.innermost().constant([1.0, 2.0], name="scale")]

    ops.reduce_sum(counted(n, lambda i, y: og.cond(i > 0, lambda: scaled(y), lambda: [y]), x)[0], name="sum")
    graph, feeds = og.training.unfreeze(graph, ["sca*"]), {"x": [1.0, 1.0], "n": 3}
    trainer = og.Session(graph, updates=og.training.sgd(graph["sum"], learning_rate=0.25))
    assert trainer.run(feeds) == [5]
    assert trainer.state["scale"].tolist() == [0.5, 1]
    assert og.Session(og.training.freeze(graph, trainer.state)).run(feeds) == [1.25]
