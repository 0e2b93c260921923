"""Strings are tensors like any other, and may be fed as Python's text."""

import numpy as np
import pytest

import opgraph as og

TEXTS = ["é\0", "b"]


@pytest.mark.parametrize(
    "given", [TEXTS, tuple(TEXTS), np.array(TEXTS, object), np.array(TEXTS, "T"), ["é\0".encode(), "b"]]
)
def test_text_is_fed_in_utf8(given):
    graph = og.Graph()
    x = graph.input("x", ("N",), "string")
    y = og.ops.where(og.ops.equal(x, "b"), "other", x)
    assert og.Session(graph, outputs=[y]).run({"x": given})[0].tolist() == ["é\0".encode(), b"other"]


@pytest.mark.parametrize("given", [["a", 1], ["a", None], [["a"], ["b", "c"]], ["\ud800"], [1, 2]])
def test_what_is_not_text_is_refused(given):
    graph = og.Graph()
    with pytest.raises(og.Error, match="cannot feed x"):
        og.Session(graph, outputs=[og.ops.string_length(graph.input("x", None, "string"))]).run({"x": given})


def test_an_array_like_the_last_may_hold_other_objects():
    graph = og.Graph()
    session = og.Session(graph, outputs=[og.ops.string_length(graph.input("x", (1,), "string"))])
    assert [session.run({"x": np.array([text], object)})[0] for text in (b"a", b"bcd", "é")] == [1, 3, 2]
    with pytest.raises(og.Error, match="cannot feed x"):
        session.run({"x": np.array([None])})
