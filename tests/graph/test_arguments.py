"""What users pass to a graph or a session in place of the usual: each works, or is refused by its cause."""

import numpy as np
import pytest

import opgraph as og
from opgraph import ops

X = np.arange(6, dtype="float32").reshape(2, 3)


@pytest.fixture
def x():
    return og.Graph().input("x", ("N", 3))


def test_one_tensor_stands_for_a_list_of_it():
    graph = og.Graph()
    x = graph.input("x", (2, 3))
    y = ops.negative(x, name="minus")
    for key in y, "minus":
        graph.outputs = key
        assert graph.outputs == [y]
        np.testing.assert_array_equal(og.Session(graph, inputs=x, outputs=key).run({x: X}), [-X])


@pytest.mark.parametrize(
    "use",
    [
        lambda x: ops.where(x == 0, 9.0, x),
        lambda x: x * ops.cast(x != -x, "float32"),
        lambda x: (x > 1) & (X == x),  # noqa: SIM300
        lambda x: og.cond(x[0, 0] == 0, lambda: x, lambda: -x),
    ],
)
def test_identity_is_never_taken_for_a_mask(x, use):
    with pytest.raises(og.Error, match=r"use ops\.equal"):
        use(x)


def test_containers_tell_values_apart(x):
    y = -x
    assert [None, 0, y, x].index(x) == 3 and {x: 1, y: 2}[y] == 2 and x != y


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda x: og.Session(x.graph, outputs=x).run(X), "feeds must map"),
        (lambda x: og.Session(x.graph, outputs=x).profile(X), "feeds must map"),
        (lambda x: og.Session(x.graph, outputs=5), "outputs must be names or Values"),
        (lambda x: og.Session(x.graph, inputs=[X]), "inputs must be names or Values"),
        (lambda x: og.Session(x.graph, updates=[x]), "updates must map"),
        (lambda x: setattr(x.graph, "outputs", None), "outputs must be names or Values"),
        (lambda x: x.graph[["x"]], "found by name"),
        (lambda x: x.graph.constant(np.array([b"a"]), "float32"), "float32 values of string"),
        (lambda x: og.cond(x[0, 0] > 0, x, x), "must be functions"),
        (lambda x: ops.reshape(X, og.infer("relu", [("M", 3)], {})[0].shape), "symbolic size has no value"),
        (lambda x: ops.add(X, og.infer("relu", [("M",)], {})[0].shape[0]), "symbolic size has no value"),
        (lambda x: ops.relu(X, name=["a"]), "name that is text"),
    ],
)
def test_a_mistake_is_named(x, mistake, words):
    with pytest.raises(og.Error, match=words):
        mistake(x)


def test_a_list_of_float64_arrays_keeps_its_digits():
    rows = [np.array([0.1]), np.array([0.2])]
    assert ops.add(rows, 1.0).tolist() == [[1.1], [1.2]]
    assert og.Graph().constant(rows).dtype == "float64"
    assert ops.add([[0.1], [0.2]], 1.0).dtype == "float32"


def test_branches_and_loops_take_symbolic_sizes(x):
    rows = og.cond(x[0, 0] > -1, lambda: x.shape[0], lambda: 0)
    _, y = og.while_loop(lambda left, _: left > 0, lambda left, y: (left - 1, y * 2), [x.shape[0], x])
    count, doubled = og.Session(x.graph, outputs=[rows, y]).run({x: X})
    assert count == 2 and doubled.tolist() == (4 * X).tolist()


def test_a_state_is_a_mapping_with_defaults(x):
    assert og.Session(x.graph).state.get("absent", 7) == 7


def test_a_size_is_read_off_the_operand_and_needs_no_other_input(x):
    y = x.graph.input("y", ("N", 3))
    result = (y * (y.shape[0] + 1))[: y.shape[0] - 1]
    assert og.Session(x.graph, [y], [result]).run({y: X})[0].tolist() == [[0, 3, 6]]


def test_a_random_draw_on_plain_numbers_is_new_on_each_turn_of_a_loop(x):
    def turn(count, draws):
        return count + 1, ops.concat([draws, ops.random_uniform(0.0, 1.0, shape=(4,))])

    _, draws = og.while_loop(lambda count, _: count < 2, turn, [0, x[0, :0]])
    first, second = og.Session(x.graph, outputs=[draws]).run({x: X})[0].reshape(2, 4)
    assert first.tolist() != second.tolist()
