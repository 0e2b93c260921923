"""Nodes that have no translation stay in the graph, and hinder only the sessions that need them."""

import numpy as np
import pytest

import opgraph as og
from graphdefs import Func, GraphDef


def test_all_unknown_ops_are_listed_at_once():
    graph = GraphDef()
    y = graph.node("Second", graph.node("First", graph.node("First", 1.0, name="a"), name="b"), name="c")
    with pytest.raises(og.Error, match=r'(?s)First \(node "a" and 1 more\): unknown op.*Second \(node "c"\)'):
        graph.run([y])


def test_results_take_the_dtype_that_their_reader_states():
    graph = GraphDef()
    graph.node("Custom", graph.placeholder("x"), name="custom")
    y = graph.node("Div", "custom:1", 2, T=np.dtype("int32"))
    assert graph.run([y], {"custom:1": -7}) == [-3]
    with pytest.raises(og.Error, match="must be int32"):
        graph.run([y], {"custom:1": np.float32(1)})


@pytest.mark.parametrize(
    ("op", "attrs", "cause"),
    [
        ("ReadFile", {}, "may not read or write files"),
        ("PyFunc", {}, "may not run code"),
        ("Neg", {"newer": True}, "attribute newer is not supported"),
        ("Neg", {"Truncate": True}, "attribute Truncate is not supported"),
        ("AddV2", {}, "malformed"),
        ("PartitionedCall", {}, "lacks the attribute f"),
        ("PartitionedCall", {"f": Func("gone")}, 'function "gone", which the file lacks'),
    ],
)
def test_reason_is_given(op, attrs, cause):
    graph = GraphDef()
    y = graph.node(op, graph.const(1.0, name="before"), **attrs)
    assert graph.run(["before"]) == [1]
    with pytest.raises(og.Error, match=cause):
        graph.run([y])


def test_output_past_those_translated():
    graph = GraphDef()
    y = graph.node("Abs", graph.node("Neg", 1.0) + ":2")
    with pytest.raises(og.Error, match="only its first 1 outputs"):
        graph.run([y])
