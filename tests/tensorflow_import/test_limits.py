"""A small file cannot exhaust the machine."""

import pytest

import opgraph as og
from graphdefs import Func, GraphDef
from opgraph.importers.tensorflow import graphdef_pb2 as pb


def with_constants(*sizes):
    graph = GraphDef()
    for size in sizes:
        graph.node("Const", value=pb.Tensor(dtype="DT_FLOAT", tensor_shape={"dim": [{"size": size}]}, float_val=[1, 2]))
    return graph


def with_calls(depth, calls_in_each):
    graph = GraphDef()
    graph.function("f0", "x").returns("x")
    for level in range(1, depth):
        function, y = graph.function(f"f{level}", "x"), "x"
        for _ in range(calls_in_each):
            y = function.node("PartitionedCall", y, f=Func(f"f{level - 1}"))
        function.returns(y)
    graph.node(f"f{depth - 1}", 7, name="y")
    return graph


def with_branches(depth):
    graph, y = GraphDef(), 1.0
    for _ in range(depth):
        y = graph.node("Switch", y, True)
    return graph


@pytest.mark.parametrize(
    ("graph", "limit"),
    [
        (with_constants(2**50), "constant_bytes"),
        (with_calls(60, 2), "nodes"),
        (with_calls(65, 1), "nesting"),
        (with_branches(65), "nesting"),
    ],
)
def test_default_limits_refuse(graph, limit):
    with pytest.raises(og.Error, match=rf"past the limit.*Limits\({limit}="):
        graph.load()


@pytest.mark.parametrize(
    ("graph", "limit", "needed"),
    [
        (with_constants(10, 15), "constant_bytes", 100),
        (with_constants(1, 1, 1), "nodes", 3),
        (with_calls(70, 1), "nesting", 70),
    ],
)
def test_limits_are_adjustable(graph, limit, needed):
    assert not [
        node for node in graph.load(limits=og.Limits(**{limit: needed})).nodes if node.op.name == "untranslated"
    ]
    with pytest.raises(og.Error, match=limit):
        graph.load(limits=og.Limits(**{limit: needed - 1}))


def test_recursive_function_is_refused():
    graph = GraphDef()
    function = graph.function("f", "x")
    graph.node("PartitionedCall", 1, f=function.returns(function.node("f", "x")))
    with pytest.raises(og.Error, match="has a cycle"):
        graph.load()
