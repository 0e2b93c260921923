"""Switches and Merges as TensorFlow's own cond does not write them."""

import pytest

import opgraph as og
from graphdefs import GraphDef


@pytest.fixture
def graph():
    graph = GraphDef()
    graph.node("Switch", graph.placeholder("x", ()), graph.placeholder("p", (), "bool"), name="switch")
    return graph


def results(graph, *outputs, **options):
    """Return the outputs when p is false, and when it is true."""
    return [graph.run(outputs, {"x": 3, "p": p}, **options) for p in (False, True)]


def test_second_output_of_a_merge_tells_the_input(graph):
    graph.node("Merge", graph.node("Neg", "switch:1"), "switch", name="merge")
    assert results(graph, "merge", "merge:1") == [[3, 1], [-3, 0]]


def test_end_of_an_open_branch_has_a_value_only_when_it_is_taken(graph):
    graph.node("Neg", "switch:1", name="end")
    assert [value.name for value in graph.load().outputs] == ["end:0"]
    assert graph.run(["end"], {"x": 3, "p": True}) == [-3]
    with pytest.raises(og.Error, match="branch that was not taken"):
        graph.run(["end"], {"x": 3, "p": False})


def test_tensor_inside_a_branch_is_explained(graph):
    graph.node("Merge", "switch", graph.node("Neg", "switch:1", name="inner"))
    with pytest.raises(og.Error, match="inside a branch or a loop"):
        graph.load()["inner:0"]


@pytest.mark.parametrize("optimize", [True, False])
def test_unknown_op_in_a_branch_matters_only_when_it_is_taken(graph, optimize):
    y = graph.node("Merge", "switch", graph.node("Custom", "switch:1"))
    assert graph.run([y], {"x": 3, "p": False}, optimize=optimize) == [3]
    assert og.Session(graph.load(constants={"p": False}), device="reference", optimize=optimize).run({"x": 3}) == [3]
    with pytest.raises(og.Error, match="Custom"):
        graph.run([y], {"x": 3, "p": True}, optimize=optimize)


def test_work_shared_by_conds_of_which_one_feeds_the_other(graph):
    shared = graph.node("Square", "switch:1")
    first = graph.node("Merge", "switch", shared)
    switch = graph.node("Switch", graph.node("Neg", first), "p")
    second = graph.node("Merge", switch, graph.node("Mul", f"{switch}:1", shared))
    assert results(graph, first, second) == [[3, -3], [9, -81]]


def test_results_of_one_branch_share_its_random_numbers(graph):
    drawn = graph.node("RandomUniform", graph.node("Shape", "switch:1"), dtype=og.dtypes.FLOAT32)
    a, b = (graph.node("Merge", "switch", graph.node("Abs", drawn)) for _ in range(2))
    first, second = results(graph, a, b)[1]
    assert first == second < 1


def test_copy_of_a_predicate_cannot_be_fed_in_vain(graph):
    copy = graph.node("Switch", "x", graph.node("Identity", "p", name="pred_id"))
    y = graph.node("Merge", "switch", graph.node("Neg", f"{copy}:1"))
    with pytest.raises(og.Error, match="pred_id:0 cannot be fed"):
        graph.run([y], {"x": 3, "p": True, "pred_id": False})
    with pytest.raises(og.Error, match="pred_id:0 is a cond's own copy"):
        graph.load(constants={"pred_id": False})


@pytest.mark.parametrize(
    ("op", "inputs", "cause"),
    [
        ("Merge", ["x", "x"], "may depend on timing"),
        ("Merge", ["x", "switch"], "may depend on timing"),
        ("AddV2", ["switch", "switch:1"], "different branches"),
        ("Exit", ["x"], "lies in no loop"),
    ],
)
def test_what_is_no_cond_or_loop_is_refused(graph, op, inputs, cause):
    with pytest.raises(og.Error, match=cause):
        results(graph, graph.node(op, *inputs))


def test_deep_graph_needs_no_recursion(graph):
    y = "switch:1"
    for _ in range(3001):
        y = graph.node("Neg", y)
    graph.node("Merge", "switch", y, name="merge")
    graph.message.node.reverse()
    assert graph.load()["merge"].shape == ()
