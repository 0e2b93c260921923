"""Graphs that other importers have got wrong, with TensorFlow's results."""

import json
from pathlib import Path

import numpy as np
import pytest

import opgraph as og

CASES = sorted(path.parent for path in (Path(__file__).parents[1] / "pitfalls").glob("*/case.json"))


@pytest.mark.parametrize("device", ["cpu", "reference"])
@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_gives_tensorflows_result(folder, device):
    case, data = json.loads((folder / "case.json").read_text()), np.load(folder / "data.npz")
    graph = og.load(next(folder.glob("graph.pb*")))
    feeds = {name: data[f"in{place}"] for place, name in enumerate(case["inputs"])}
    for optimize in (True, False):
        results = og.Session(graph, case["inputs"], case["outputs"], device=device, optimize=optimize).run(feeds)
        assert len(results) == len(case["outputs"])
        for place, result in enumerate(results):
            if result.dtype.kind == "f":
                np.testing.assert_allclose(result, data[f"out{place}"], case["rtol"], case["atol"], strict=True)
            else:
                np.testing.assert_array_equal(result, data[f"out{place}"], strict=True)


@pytest.mark.parametrize("name", ["keras_lstm_functional", "keras_lstm_lowered", "while_dynamic_lstm"])
def test_recurrent_network_needs_no_python(name):
    folder = CASES[0].with_name(name)
    case, data = json.loads((folder / "case.json").read_text()), np.load(folder / "data.npz")
    lengths = {name: data[f"in{place}"] for place, name in enumerate(case["inputs"]) if place}
    session = og.Session(og.load(folder / "graph.pb", constants=lengths), case["inputs"][:1], case["outputs"])
    plan = session.explain({case["inputs"][0]: data["in0"]})
    assert plan.count("segment:") == 1
    assert "numpy" not in plan
