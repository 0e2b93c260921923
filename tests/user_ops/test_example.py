"""The example's pybind11 kernel builds, runs in a session, and holds."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import opgraph as og
from opgraph.testing import check_op

EXAMPLE = Path(__file__).parents[2] / "examples" / "pair_sum"


def test_the_native_kernel_builds_and_holds(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "pair_sum", ignore=shutil.ignore_patterns("*.so", "build"))
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    subprocess.run(command, cwd=folder, env={**os.environ, "CFLAGS": "-O0", "CXXFLAGS": "-O0"}, check=True)
    og.load_ops(folder / "pair_sum.yaml")

    graph = og.Graph()
    session = og.Session(graph, outputs=[og.ops.pair_sum(graph.input("x", ("N", 4)))], strict=True)
    assert session.run({"x": np.float32([[1, 2, 3, 4]])})[0].tolist() == [[3, 7]]
    assert "pair_sum_native:pair_sum" in session.explain()
    assert check_op("pair_sum").cases["gradients"] > 0
