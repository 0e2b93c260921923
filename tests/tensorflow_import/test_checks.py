"""Assertions, and the control edges that make them run."""

import numpy as np
import pytest

import opgraph as og
from graphdefs import GraphDef, Shape, run_op


def asserting():
    graph = GraphDef()
    x = graph.placeholder("x", ())
    graph.node("Assert", graph.node("Greater", x, 0.0), b"x must be positive, not", x, name="assert")
    return graph


def through_no_ops(graph):
    return graph.node("Neg", "x", "^" + graph.node("NoOp", "^" + graph.node("NoOp", "^assert")))


def through_a_constant(graph):
    return graph.node("Mul", "x", graph.const(-1.0, "^assert"))


def through_data_and_then_control(graph):
    return graph.node("Neg", "x", "^" + graph.node("Abs", graph.node("Identity", "x", "^assert")))


def from_inside_a_branch(graph):
    switch = graph.node("Switch", "x", True)
    return graph.node("Merge", graph.node("Abs", switch, "^assert"), graph.node("Neg", f"{switch}:1"))


def through_a_switch(graph):
    switch = graph.node("Switch", "x", True, "^assert")
    return graph.node("Merge", switch, graph.node("Neg", f"{switch}:1"))


def inside_a_function(graph):
    function = graph.function("f", "a")
    result = function.node("Neg", "a")
    function.node("Assert", function.node("Greater", "a", 0.0), b"x must be positive")
    return graph.node("StatefulPartitionedCall", "x", f=function.returns(result))


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize(
    "route",
    [
        through_no_ops,
        through_a_constant,
        through_data_and_then_control,
        from_inside_a_branch,
        through_a_switch,
        inside_a_function,
    ],
)
def test_assertion_runs(route, optimize):
    graph = asserting()
    y = route(graph)
    assert graph.run([y], {"x": 2}, optimize=optimize) == [-2]
    with pytest.raises(og.Error, match="assertion failed: x must be positive"):
        graph.run([y], {"x": -2}, optimize=optimize)


def test_assertion_that_nothing_asks_for_does_not_run():
    graph = asserting()
    graph.node("Identity", "x", "^assert", name="checked")
    assert graph.run([graph.node("Neg", "x")], {"x": -2}) == [2]
    assert graph.run([graph.node("Neg", "checked")], {"checked": -2}) == [2]


def test_update_behind_a_control_edge_is_dropped():
    graph = asserting()
    update = graph.node("AssignSub", 5.0, graph.node("Identity", graph.placeholder("rate"), "^assert"))
    assert graph.run([graph.node("Neg", "x", "^" + graph.node("Identity", update))], {"x": 2}) == [-2]


def test_assertion_that_shapes_decide_leaves_the_plan():
    graph = GraphDef()
    x = graph.placeholder("x", (None,))
    y = graph.node("Neg", x, "^" + graph.node("Assert", graph.node("Less", graph.node("Size", x), 3), name="short"))
    session = og.Session(graph.load(), outputs=[y], device="reference")
    assert "short" not in session.explain({"x": [1, 2]})
    with pytest.raises(og.Error, match="short"):
        session.run({"x": [1, 2, 3]})


@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_check_numerics(bad):
    assert run_op("CheckNumerics", np.array([1.0]), message="the loss") == [1]
    with pytest.raises(og.Error, match="NaN or infinity: the loss"):
        run_op("CheckNumerics", np.array([1.0, bad]), message="the loss")


@pytest.mark.parametrize("shape", [(2,), (2, 4), (2, 3, 1)])
def test_ensure_shape(shape):
    assert run_op("EnsureShape", np.ones((5, 3)), shape=Shape((None, 3))).shape == (5, 3)
    with pytest.raises(og.Error, match=r"must have the shape \[None, 3\]"):
        run_op("EnsureShape", np.ones(shape), shape=Shape((None, 3)))
