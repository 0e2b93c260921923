"""Branches, loops, lists and checks."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import opgraph as og
from opgraph import ops
from opgraph.registry.table import find_op

CASES = sorted(path.parent for path in (Path(__file__).parents[1] / "pitfalls").glob("*/case.json"))
WITH_CONTROL_FLOW = [case for case in CASES if any(word in case.name for word in ("while", "cond", "_if_", "lstm"))]


def call(graph, op, *inputs, **attrs):
    results = graph.innermost().call(find_op(op), inputs, attrs)
    return results[0] if len(results) == 1 else results


def new_list(graph, length, element_shape=-1, **attrs):
    return call(graph, "list_new", length, np.int64(element_shape), dtype="float32", **attrs)


@pytest.mark.parametrize("folder", WITH_CONTROL_FLOW, ids=lambda folder: folder.name)
def test_imported_control_flow_gives_tensorflows_results(folder, exported):
    case, data = json.loads((folder / "case.json").read_text()), np.load(folder / "data.npz")
    file = exported(og.load(next(folder.glob("graph.*"))), case["outputs"], case["inputs"])
    results = file.runtime.run(case["outputs"], {name: data[f"in{at}"] for at, name in enumerate(case["inputs"])})
    for at, result in enumerate(results):
        np.testing.assert_allclose(result, data[f"out{at}"], case["rtol"], case["atol"], strict=True)


def test_a_loop_stays_a_loop_and_may_change_sizes(exported, noise):
    graph = og.Graph()
    x, turns = graph.input("x", ("N", 2)), graph.input("turns", (), "int64")

    def body(turn, rows, first, second):
        more = og.cond(turn % 2 > 0, lambda: rows * 2, lambda: x)
        return turn + 1, ops.concat([rows, more]), second, first

    _, rows, first, _ = og.while_loop(lambda turn, *_: turn < turns, body, [0, x, x[0], x[:, 0]])
    graph.outputs = [rows, ops.shape_of(rows), first]
    file = exported(graph)
    assert file.op_types.count("Loop") == 1
    for count in (0, 1, 4):
        file.agrees(x=noise(3, 2), turns=count)


def test_channels_stay_first_through_branches_and_loops(exported, noise):
    graph = og.Graph()
    x, turns = graph.input("x", (1, 5, 6, 3)), graph.input("turns", (), "int64")

    def layer(x):
        return ops.conv(x, noise(3, 3, 3, 3) / 5, pad=1, layout="channels_last")

    def body(turn, y):
        return turn + 1, og.cond(turn > 0, lambda: layer(y), lambda: -y)

    graph.outputs = [layer(og.while_loop(lambda turn, _: turn < turns, body, [0, layer(x)])[1])]
    file = exported(graph)
    assert str(file.model.graph).count('op_type: "Transpose"') == 2
    file.agrees(x=noise(1, 5, 6, 3), turns=3)


@pytest.mark.parametrize("element_shape", [-1, [-1], [2]])
def test_elements_that_were_never_set_read_as_zeros(exported, noise, element_shape):
    graph = og.Graph()
    x, turns, anything = graph.input("x", ("N",)), graph.input("turns", (), "int64"), np.int64(-1)

    def body(turn, items):
        return turn + 1, call(graph, "list_set", items, (4 - turn) % 3, x * ops.cast(turn + 1, "float32"))

    _, items = og.while_loop(lambda turn, _: turn < turns, body, [0, new_list(graph, 4, element_shape)])
    graph.outputs = [
        call(graph, "list_gather", items, anything),
        call(graph, "list_gather", items, anything, [3, 1]),
        call(graph, "list_get", items, anything, 3),
        call(graph, "list_get", items, anything, 1),
        call(graph, "list_gather", call(graph, "list_resize", call(graph, "list_resize", items, 2), 3), anything),
    ]
    file = exported(graph)
    for count in (0, 1, 5) if element_shape == [2] else (1, 5):
        file.agrees(x=noise(2), turns=count)


def test_lists_of_unequal_elements(exported, noise):
    graph = og.Graph()
    x, lengths, anything = graph.input("x", ("N", 2)), graph.input("lengths", ("L",), "int64"), np.int64(-1)
    parts = call(graph, "list_split", new_list(graph, 0, growable=True), x, lengths)
    parts = call(graph, "list_set", parts, 0, call(graph, "list_get", parts, anything, 2))
    scattered = call(
        graph, "list_scatter", new_list(graph, 0), x, ops.progression(graph.constant(1), 2, x.shape[0]), grow=True
    )
    graph.outputs = [
        *call(graph, "list_concat", parts, anything),
        call(graph, "list_gather", scattered, anything),
        call(graph, "list_length", scattered),
    ]
    exported(graph).agrees(x=noise(6, 2), lengths=[1, 0, 3, 2])


def test_a_check_stops_the_runtime_with_its_message(exported):
    graph = og.Graph()
    x = graph.input("x", ())

    def checked():
        call(graph, "check", x < 10, message="x is too large")
        return x

    graph.outputs = [og.cond(x > 0, checked, lambda: -x)]
    file = exported(graph)
    file.agrees(x=np.float32(3))
    with pytest.raises(onnxruntime.capi.onnxruntime_pybind11_state.InvalidArgument, match="x is too large"):
        file.runtime.run(None, {"x": np.array(11, "float32")})
