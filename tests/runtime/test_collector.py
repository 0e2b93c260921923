"""Python's cycle collector stays out of the phases that make objects for every node."""

import gc

import pytest

import opgraph as og


def count_collections(work):
    before = sum(generation["collections"] for generation in gc.get_stats())
    work()
    return sum(generation["collections"] for generation in gc.get_stats()) - before


@pytest.mark.parametrize("phase", ["load", "session"])
def test_a_large_graph_does_not_start_collection_after_collection(phase, tmp_path):
    graph = og.Graph()
    x, flag = graph.input("x", (8,)), graph.input("flag", (), "bool")
    for _ in range(500):
        x = og.cond(flag, lambda x=x: og.ops.tanh(x), lambda x=x: og.ops.sigmoid(x))
    graph.save(tmp_path / "graph.opg")
    work = {"load": lambda: og.load(tmp_path / "graph.opg"), "session": lambda: og.Session(graph, device="reference")}
    work[phase]()  # imports what it needs

    assert count_collections(work[phase]) <= 5
    assert gc.isenabled()
