import shlex

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import opgraph as og
from opgraph.cli import main


@pytest.fixture
def opgraph(tmp_path, monkeypatch):
    """Runs a command line in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def model(tmp_path):
    """Saves m.opg, whose output y is a function of its input x."""

    def save(shape, function=lambda x: x, dtype="float32"):
        graph = og.Graph()
        graph.outputs = [og.ops.identity(function(graph.input("x", shape, dtype)), name="y")]
        graph.save(tmp_path / "m.opg")

    return save


@pytest.fixture
def picture(tmp_path, rng):
    """Saves random pixels without loss, and returns them."""

    def save(name, height=4, width=6):
        pixels = rng.integers(0, 256, (height, width, 3), np.uint8)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / name, "PNG")
        return pixels

    return save
