"""Whole graphs that nobody wrote by hand."""

import zipfile
from random import Random

import numpy as np
import pytest

import opgraph as og
from depth import EXAMPLES, SEED
from opgraph.testing.comparison import difference
from opgraph.testing.graphs.agreement import build_graph
from recorded_control_flow import FEEDS, RECORDED

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

with zipfile.ZipFile(RECORDED) as archive:
    NESTS = sorted(name for name in archive.namelist() if name.endswith(".pb"))


@pytest.mark.parametrize("number", range(EXAMPLES))
def test_a_random_network(exported, number):
    random = Random(f"{SEED} {number}")
    examples = (build_graph([random.randbytes(48) for _ in range(8)]) for _ in range(100))
    example = next(each for each in examples if each.graph.inputs[0].dtype == "float32")  # runtimes have all its nodes
    names, feeds = [value.name for value in example.graph.outputs], {x.name: a for x, a in example.feeds.items()}
    file = exported(example.graph, names, list(feeds))
    pairs = zip(file.runtime.run(names, feeds), file.session.run(feeds), strict=True)
    assert [difference(got, wanted, 1e-4) for got, wanted in pairs] == [None] * len(names), example


@pytest.mark.parametrize("name", Random(SEED).sample(NESTS, min(EXAMPLES // 2, len(NESTS))))
def test_a_nest_of_tensorflows_control_flow(exported, tmp_path, name):
    with zipfile.ZipFile(RECORDED) as archive:
        graph = og.load(archive.extract(name, tmp_path))
        results = dict(np.load(archive.extract(name.replace(".pb", ".npz"), tmp_path)))
    inputs, outputs = [key for key in FEEDS[0] if key in graph], sorted({key.partition("/")[2] for key in results})
    runtime = exported(graph, outputs, inputs).runtime
    for key, wanted in results.items():
        run, _, output = key.partition("/")
        (got,) = runtime.run([output], {each: np.asarray(FEEDS[int(run)][each]) for each in inputs})
        np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-5, strict=True)
