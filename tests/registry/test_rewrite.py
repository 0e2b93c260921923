"""`og.rewrite`, and the copying of graphs that lies under it."""

import numpy as np
import pytest

import every_feature
import opgraph as og
from opgraph import ops

X = np.array([-1, 2], "float32")


def replacing(op, function):
    return lambda node, *xs: function(*xs) if node.op.name == op else None


def run(graph, **feeds):
    return [result.tolist() for result in og.Session(graph, device="reference").run({"x": X, **feeds})]


def test_keeping_every_node_gives_the_same_graph(tmp_path):
    graph = og.load(every_feature.__file__.replace("every_feature.py", "storage/format_1.opg"))
    kept = og.rewrite(graph, lambda node, *xs: None)
    before, after = ([(v.name, v.type) for node in each.nodes for v in node.outputs] for each in (graph, kept))
    assert before == after
    kept.save(tmp_path / "kept.opg")
    every_feature.assert_computes_everything(og.Session(og.load(tmp_path / "kept.opg")))


def test_nodes_are_replaced_inside_branches_and_loops():
    graph = og.Graph()
    x = graph.input("x", (2,))

    def turn(count, y):
        return count + 1, og.cond(count > 0, lambda: ops.relu(y) + x, lambda: y)

    graph.outputs = og.while_loop(lambda count, y: count < 2, turn, [0, x])[1]
    assert run(og.rewrite(graph, replacing("relu", lambda y: y * 10))) == [[-11, 22]]
    assert run(graph) == [[-1, 4]]


def test_names_and_outputs_stay_when_nodes_are_dropped_or_fused(tmp_path):
    graph = og.Graph()
    ops.abs(ops.negative(ops.relu(graph.input("x", (2,)), name="dropped"), name="skipped"), name="y")
    graph = og.rewrite(graph, replacing("relu", lambda x: x))
    graph = og.rewrite(graph, replacing("abs", lambda x: ops.abs(x.node.inputs[0])))
    graph.save(tmp_path / "model.opg")
    for each in graph, og.load(tmp_path / "model.opg"):
        assert [value.name for value in (*each.inputs, *each.outputs)] == ["x:0", "y:0"]
        assert (run(each), each["dropped"].name, each["skipped"].name) == ([[1, 2]], "dropped:0", "skipped:0")


def test_a_changed_type_reaches_readers_and_widens_a_loop():
    graph = og.Graph()
    x = graph.input("x", (2,))
    looped = og.while_loop(lambda count, y: count < 2, lambda count, y: (count + 1, ops.relu(y)), [0, x])[1]
    graph.outputs = ops.negative(looped, name="y")
    grown = og.rewrite(graph, replacing("relu", lambda y: ops.concat([y, y], 0)))
    assert not isinstance(grown["y"].shape[0], int)
    assert run(grown) == [[1, -2] * 4]
    with pytest.raises(og.RuleError, match="body_keeps_types"):
        og.rewrite(graph, replacing("relu", lambda y: ops.cast(y, "float64")))


def test_an_array_becomes_a_constant_and_a_computed_attribute_can_be_passed_on():
    graph = og.Graph()
    x = graph.input("x", ("N",))
    ops.reshape(x * graph.constant(np.float32(3), name="scale"), (x.shape[0], 1))

    def function(node, *xs):
        if node.name == "scale":
            return node.attrs["array"] * 2
        return ops.reshape(-xs[0], name=node.name, **node.attrs) if node.op.name == "reshape" else None

    assert run(og.rewrite(graph, function)) == [[[6], [-12]]]


def test_a_check_inside_a_branch_still_runs_when_it_is_rebuilt_or_added():
    graph = og.Graph()
    x = graph.input("x", (2,))
    og.cond(graph.input("flag", (), "bool"), lambda: ops.relu(x), lambda: x)

    def checked(y):
        y.graph.apply("check", [ops.reduce_min(y) > 0], {"message": "not positive"})
        return y

    graph = og.rewrite(og.rewrite(graph, replacing("relu", checked)), lambda node, *xs: None)
    assert run(graph, flag=False) == [[-1, 2]]
    with pytest.raises(og.Error, match="not positive"):
        run(graph, flag=True)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda node, x: (x, x), "has 1 outputs, but the rewrite returned 2"),
        (lambda node, x: -node.inputs[0], "added to the original graph"),
        (lambda node, x: og.Graph().input("other", ()), "belongs to another graph"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_original_whole(function, message):
    graph = og.Graph()
    ops.relu(graph.input("x", (2,)))
    with pytest.raises(og.Error, match=message):
        og.rewrite(graph, lambda node, *xs: function(node, *xs) if xs else None)
    assert run(graph) == [[0, 2]]
