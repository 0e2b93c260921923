"""A model's memory returns when it is dropped, with the cycle collector off, and never while it can still be used."""

import gc
import tracemalloc
import weakref

import numpy as np
import pytest

import opgraph as og

SIZE = 1024
WEIGHT_BYTES = 4 * SIZE * SIZE
ONES = np.ones((1, SIZE), "float32")


@pytest.fixture(autouse=True)
def no_collector():
    gc.disable()
    yield
    gc.enable()


def model():
    graph = og.Graph()
    x, w = graph.input("x", ("N", SIZE)), graph.constant(np.ones((SIZE, SIZE), "float32"), name="w")
    y = og.cond(og.ops.reduce_sum(x) > 0, lambda: x @ w, lambda: x @ (w + 1))
    graph.outputs = [og.ops.relu(y @ (w * 2), name="y")]
    return graph


def weights_of(graph):
    return weakref.ref(graph["w"].node.attrs["array"])


def assert_works(graph):
    assert np.array_equal(og.Session(graph).run({"x": ONES})[0], ONES * 2 * SIZE * SIZE)


@pytest.mark.parametrize("device", ["cpu", "reference"])
@pytest.mark.parametrize("first", [0, 1], ids=["graph first", "session first"])
def test_weights_and_all_made_from_them_go_with_the_last_holder(first, device):
    assert_works(model())  # imports what it needs
    tracemalloc.start()
    held = [model()]
    held.append(og.Session(held[0], device=device))
    held[1].run({"x": ONES})
    del held[first]
    before, _ = tracemalloc.get_traced_memory()
    held.clear()
    after, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert before > WEIGHT_BYTES
    assert after < WEIGHT_BYTES / 4


@pytest.mark.parametrize(
    ("part", "graph_of"),
    [
        (lambda graph: graph["x"], lambda value: value.graph),
        (lambda graph: graph["y"].node, lambda node: node.graph),
        (lambda graph: graph.nodes, lambda nodes: nodes[0].graph),
        (lambda graph: graph.inputs, lambda inputs: inputs[0].graph),
        (lambda graph: next(inner for node in graph.nodes for inner in node.subgraphs), lambda inner: inner.parent),
        (lambda graph: og.Session(graph).state, lambda state: state.graph),
    ],
    ids=["value", "node", "nodes", "inputs", "subgraph", "state"],
)
def test_any_part_keeps_the_whole_graph_usable_until_a_later_drop(part, graph_of):
    graph = model()
    kept, weights = part(graph), weights_of(graph)
    del graph
    model()
    assert_works(graph_of(kept))
    assert graph_of(kept)["x"].graph is graph_of(kept)
    del kept
    model()
    assert weights() is None


def test_a_graph_can_be_built_on_through_a_value_alone():
    y = model()["y"] + 1
    assert og.Session(y.graph, outputs=[y]).run({"x": ONES})[0][0, 0] == 2 * SIZE * SIZE + 1
