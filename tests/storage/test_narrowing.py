"""`shapes=` and `constants=` on a saved graph."""

from pathlib import Path

import numpy as np
import pytest

import every_feature
import opgraph as og
from every_feature import W, X

SAVED = Path(__file__).parent / "format_1.opg"


def test_open_sizes_are_fixed_or_named():
    graph = og.load(SAVED, shapes={"x": (2, 3), "more:0": ("B", 1, 1, 5)})
    assert (graph["flat"].shape, graph["branch"].shape) == ((6,), (2, 2))
    assert str(graph["like_pooled"].shape) == "(B, 1, 1, 3)"
    every_feature.assert_computes_everything(og.Session(graph))
    with pytest.raises(og.Error, match=r"must be float32\[2, 3\]"):
        og.Session(graph, outputs=["flat"]).run({"x": X[:1]})


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"x": (2, 4)}, r"was made for x:0 as float32\[N, 3\]"),
        ({"x": ("N", "C")}, "was made for"),
        ({"x": (2, 3, 1)}, "was made for"),
        ({"product": (2, 2)}, "product:0 is not an input"),
        ({"more": (2, 1, 1, 5), "like_pooled": (3, 1, 1, 3)}, "one size"),
        ({"more": (2, 1, 1, 5), "like_pooled": (2, 1, 1, 4)}, "the other inputs make"),
    ],
)
def test_a_shape_that_the_graph_was_not_made_for(shapes, message):
    with pytest.raises(og.Error, match=message):
        og.load(SAVED, shapes=shapes)


def test_a_rule_that_fails_in_a_branch_waits_until_it_is_taken(tmp_path):
    graph = og.Graph()
    x = graph.input("x", None)
    og.cond(graph.input("flag", (), "bool"), lambda: x @ W, lambda: x + 1, name="y")
    graph.save(tmp_path / "model.opg")
    session = og.Session(og.load(tmp_path / "model.opg", shapes={"x": (1, 2)}))
    assert session.run({"x": [[1, 2]], "flag": False})[0].tolist() == [[2, 3]]
    with pytest.raises(og.Error, match="matmul"):
        session.run({"x": [[1, 2]], "flag": True})


def test_constants_replace_inputs_and_other_tensors():
    graph = og.load(SAVED, constants={"flag": False, "product": np.ones((2, 2), "float32")})
    assert [value.name for value in graph.inputs] == ["x:0", "more:0"]
    product, branch = og.Session(graph, outputs=["product", "branch"]).run({"x": X})
    assert (product.tolist(), branch.tolist()) == ([[1, 1]] * 2, [[-1, -1]] * 2)


def test_a_fixed_node_does_not_become_an_output(tmp_path):
    graph = og.Graph()
    og.ops.negative(og.ops.relu(graph.input("x", ()), name="middle"), name="y")
    graph.save(tmp_path / "model.opg")
    assert og.Session(og.load(tmp_path / "model.opg", constants={"middle": 3})).run() == [-3]


@pytest.mark.parametrize(
    ("constants", "message"),
    [({"flog": True}, "Did you mean 'flag'"), ({"flag": 2}, "is no bool"), ({"order": [0, 1]}, "built into the node")],
)
def test_a_constant_that_cannot_be_honoured(constants, message):
    with pytest.raises(og.Error, match=message):
        og.load(SAVED, constants=constants)


def test_a_constant_changes_the_shapes_inside_a_loop(tmp_path):
    graph = og.Graph()
    rows = og.ops.reshape(graph.input("x", (6,)), graph.constant([2, 3], name="shape"))
    og.while_loop(lambda y: og.ops.reduce_sum(y) < 10, lambda y: y + 1, [rows], name="y")
    graph.save(tmp_path / "model.opg")
    narrowed = og.load(tmp_path / "model.opg", constants={"shape": [3, 2]})
    assert narrowed["y"].shape == (3, 2)
    assert og.Session(narrowed).run({"x": np.zeros(6, "float32")})[0].tolist() == [[2, 2]] * 3
