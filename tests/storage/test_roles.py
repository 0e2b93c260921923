"""A signature's writes and its output keys outlast saving and copying. format_2.opg is never written again."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import opgraph as og
from opgraph.graph.copying import copy_graph
from opgraph.importers.imported_graph import ImportedGraph


def running_sum():
    """The output "x" is the input "x" plus `total`. A run adds `step` to `total`, and doubles `step`."""
    graph = ImportedGraph()
    x = graph.input("x", ("N",))
    total, step = graph.parameter("total", np.float32(10)), graph.parameter("step", np.float32(1))
    graph.outputs = [x + total]
    for value, name in (graph.outputs[0], "x#output"), (total + step, "total#update"), (step * 2, "step#update"):
        graph.rename(value, name)
    return graph


def saved(folder, **options):
    running_sum().save(folder / "sum.opg")
    return og.load(folder / "sum.opg", **options)


def three_runs(graph, **options):
    session = og.Session(graph, ["x"], ["x"], **options)
    return [session.run({"x": [0.5]})[0].item() for _ in range(3)]


FORMS = {
    "built": lambda _: running_sum(),
    "saved": saved,
    "with shapes": lambda folder: saved(folder, shapes={"x": (1,)}),
    "format 2": lambda _: og.load(Path(__file__).parent / "format_2.opg"),
    "pickled": lambda _: pickle.loads(pickle.dumps(running_sum())),
    "rewritten": lambda _: og.rewrite(running_sum(), lambda *_: None),
    "pruned": lambda _: copy_graph(graph := running_sum(), outputs=graph.outputs),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_run_makes_the_writes(form, tmp_path):
    assert three_runs(FORMS[form](tmp_path)) == [10.5, 11.5, 13.5]


def test_other_updates_take_their_place():
    assert three_runs(running_sum(), updates={}) == [10.5] * 3


def test_a_frozen_graph_makes_none():
    frozen = og.training.freeze(running_sum(), {"total": 3.0}, ["x"])
    assert not frozen.parameters
    assert three_runs(frozen) == [3.5] * 3
