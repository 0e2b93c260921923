"""TensorLists, and the runtime's value for them."""

import random

import numpy as np
import pytest

import opgraph as og
from graphdefs import GraphDef, Shape
from opgraph.kernels.reference.tensor_list import TensorList

FLOAT = np.dtype("float32")
ROWS = np.arange(6, dtype=FLOAT).reshape(3, 2)


def test_every_version_of_a_list_keeps_its_elements():
    choice = random.Random(0)
    versions = [(TensorList(FLOAT, 4, None, False, np.arange(4)), [0, 1, 2, 3])]
    for step in range(300):
        items, expected = choice.choice(versions)
        index = choice.randrange(4)
        versions.append((items.updated({index: step}, 4), [*expected[:index], step, *expected[index + 1 :]]))
        items, expected = choice.choice(versions)
        assert [items.element(index) for index in range(4)] == expected


def run(build, optimize):
    graph = GraphDef()
    items = graph.node("TensorListFromTensor", graph.placeholder("x", (3, 2)), [2], element_dtype=FLOAT)
    return graph.run([build(graph, items)], {"x": ROWS}, optimize=optimize)[0].tolist()


def stacked(graph, items, **attrs):
    return graph.node("TensorListStack", items, -1, **attrs)


def resized(graph, items, length):
    return graph.node("TensorListResize", items, length)


RESULTS = {
    "push": (lambda g, items: stacked(g, g.node("TensorListPushBack", items, [8.0, 9.0])), [*ROWS.tolist(), [8, 9]]),
    "popped element": (lambda g, items: g.node("Identity", g.node("TensorListPopBack", items, -1) + ":1"), [4, 5]),
    "popped list": (lambda g, items: g.node("TensorListLength", g.node("TensorListPopBack", items, -1)), 2),
    "cut and refilled": (lambda g, items: stacked(g, resized(g, resized(g, items, 1), 2)), [[0, 1], [0, 0]]),
    "gather": (lambda g, items: g.node("TensorListGather", items, [2, 0], -1), [[4, 5], [0, 1]]),
    "scatter": (
        lambda g, _: stacked(g, g.node("TensorListScatterV2", "x", [3, 0, 1], -1, -1, element_dtype=FLOAT)),
        [[2, 3], [4, 5], [0, 0], [0, 1]],
    ),
}

MISTAKES = {
    "index -1 is outside": lambda g, items: g.node("TensorListGetItem", items, -1, -1),
    "index 3 is outside": lambda g, items: stacked(g, g.node("TensorListSetItem", items, 3, [0.0, 0.0])),
    "does not fit": lambda g, items: stacked(g, g.node("TensorListSetItem", items, 0, [0.0])),
    r"\[5\], which \[2\]": lambda g, _: g.node(
        "TensorListStack", g.node("TensorListFromTensor", "x", -1, element_dtype=FLOAT), [5]
    ),
    "must have 2 elements": lambda g, items: stacked(g, items, num_elements=2),
    "never set": lambda g, _: stacked(g, g.node("TensorListReserve", -1, 2, element_dtype=FLOAT)),
    "a list has from 0": lambda g, items: stacked(g, resized(g, items, 2**30)),
    "is a list of tensors": lambda g, items: items,
}


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", RESULTS)
def test_result(name, optimize):
    build, expected = RESULTS[name]
    assert run(build, optimize) == expected


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("cause", MISTAKES)
def test_mistake(cause, optimize):
    with pytest.raises(og.Error, match=cause):
        run(MISTAKES[cause], optimize)


def test_write_that_the_flow_does_not_carry_is_refused():
    graph = GraphDef()
    array = graph.node("TensorArrayV3", 1, dtype=FLOAT, element_shape=Shape(()))
    write = graph.node("TensorArrayWriteV3", array, 0, 5.0, f"{array}:1")
    with pytest.raises(og.Error, match="only a control edge"):
        graph.run([graph.node("TensorArrayReadV3", array, 0, f"{array}:1", f"^{write}")])
