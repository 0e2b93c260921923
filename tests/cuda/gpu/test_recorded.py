"""Chainer's, Caffe2's and TensorFlow's own results."""

import runpy

import pytest

from cuda_support.recorded import PITFALLS, ROOT, VECTORS

check_vector, check_graph = (
    runpy.run_path(str(ROOT / "tools" / tool))["check"] for tool in ("check_vectors.py", "check_corpus.py")
)


@pytest.mark.parametrize(("case", "data"), VECTORS, ids=[f"{n}-{case['op']}" for n, (case, _) in enumerate(VECTORS)])
def test_vector(case, data):
    check_vector(case, data, "cuda")


@pytest.mark.parametrize("folder", PITFALLS, ids=lambda folder: folder.name)
def test_pitfall(folder):
    for optimize in (True, False):
        assert check_graph(folder, "cuda", optimize) == ("right", "")
