from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

import every_feature
import opgraph as og
from opgraph import ops
from opgraph.drawing.dot import can_render, to_dot
from opgraph.drawing.folding import folded, within
from opgraph.drawing.graph_boxes import graph_boxes
from opgraph.drawing.plan_boxes import plan_boxes

needs_dot = pytest.mark.skipif(not can_render(), reason="Graphviz is not installed")


def residual_network(stages, blocks):
    """Named as Keras names them."""
    graph = og.Graph()
    x = graph.input("x", ("N", 2, 4, 4))
    for scope in (f"net/stage{stage}_block{block}" for stage in range(stages) for block in range(blocks)):
        y = x
        for layer in range(3):
            y = ops.conv(y, np.ones((2, 2, 1, 1), "float32"), name=f"{scope}_{layer}_conv/Conv2D")
            y = ops.relu(y, name=f"{scope}_{layer}_relu/Relu")
        x = ops.add(x, y, name=f"{scope}_add/add")
    ops.identity(x, name="y")
    return graph


def arrows(boxes):
    return [(source.name, box.name) for box in boxes for source, _ in box.arrows]


def reaches_an_input(box):
    return "input" in box.ops or any(reaches_an_input(source) for source, _ in box.arrows)


def test_a_deep_network_folds_into_its_blocks():
    boxes = folded(graph_boxes(residual_network(4, 4).outputs))
    names = ["x", *(f"net/stage{stage}_block{block}" for stage in range(4) for block in range(4)), "y"]
    assert arrows(boxes) == list(pairwise(names))
    assert boxes[1].ops == {"conv": 3, "relu": 3, "add": 1}
    assert {label for box in boxes for _, label in box.arrows} == {"float32[N, 2, 4, 4]"}


@pytest.mark.parametrize(("depth", "count"), [(0, 30), (1, 3), (2, 4), (3, 6)])
def test_depth(depth, count):
    assert len(folded(graph_boxes(residual_network(2, 2).outputs), depth)) == count


def test_scopes_that_only_share_a_word_stay_apart():
    graph = og.Graph()
    x = graph.input("x", (2,))
    ops.exp(ops.relu(ops.exp(x, name="dense_1/a"), name="other/a"), name="dense_2/a")
    assert [box.name for box in folded(graph_boxes(graph.outputs), 1)][1:4] == ["dense_1/a", "other/a", "dense_2/a"]


def test_one_scope_with_what_it_reads():
    boxes = graph_boxes(residual_network(2, 2).outputs)
    assert arrows(folded(within(boxes, "net/stage1_block0"), 3)) == [("net/stage0_block1_add/add", "net/stage1_block0")]
    with pytest.raises(og.Error, match="Did you mean 'net/stage1'"):
        within(boxes, "net/stag1")


def test_branches_loops_and_untranslated_nodes():
    graph = every_feature.build()
    boxes = graph_boxes([graph["branch"], graph["grown"], graph["after_mystery"]])
    assert {("flag", "branch"), ("product", "negative"), ("x", "concat"), ("x", "mystery")} <= set(arrows(boxes))
    assert [list(box.ops) for box in boxes if box.kind in ("control", "fault")] == [
        ["cond"],
        ["cond"],
        ["while_loop"],
        ["Mystery"],
    ]


def test_a_plan_is_connected_across_its_parts(device):
    outputs = ["branch", "kept", "listed", "pooled"]
    session = og.Session(every_feature.build(), outputs=outputs, device=device)
    session.run(every_feature.FEEDS)
    boxes = plan_boxes(session)
    assert [box.name for box in boxes if "output" in box.ops and reaches_an_input(box)] == outputs
    assert next(box for box in boxes if "nonzero" in box.ops).note == ("native" if device == "cpu" else "numpy")


def test_a_plan_follows_steps_that_write_parts_of_one_tensor():
    graph = og.Graph()
    x = graph.input("x", (1, 8, 8, 16))
    parts = [ops.conv(x, np.full((16, 16, 1, 1), k, "float32"), layout="channels_last", name=f"c{k}") for k in (2, 3)]
    ops.softmax(ops.concat(parts, 3))
    session = og.Session(graph)
    session.run({"x": np.ones(x.shape, "float32")})
    assert {"c2", "c3"} <= {source for source, _ in arrows(plan_boxes(session))}


NAME = '<b>&amp;"\\N\\l]>\x01\n'


def test_a_name_is_escaped_in_dot():
    graph = og.Graph()
    ops.relu(graph.input(NAME, (1,)))
    assert r"<b>&lt;b&gt;&amp;amp;&quot;\\N\\l]&gt;\\x01\\n</b>" in to_dot(graph_boxes(graph.outputs))


@needs_dot
def test_a_name_stays_text_in_a_notebooks_picture():
    graph = og.Graph()
    ops.relu(graph.input(NAME, (1,)))
    picture = ElementTree.fromstring(graph._repr_mimebundle_()["image/svg+xml"])
    assert r'<b>&amp;"\N\l]>\x01\n' in [text.text for text in picture.iterfind(".//{*}text")]


def test_a_notebook_without_graphviz_shows_the_ends(monkeypatch):
    monkeypatch.setenv("PATH", "")
    bundle = residual_network(1, 1)._repr_mimebundle_()
    assert list(bundle) == ["text/plain"]
    assert "input x:0: float32[N, 2, 4, 4]" in bundle["text/plain"]
