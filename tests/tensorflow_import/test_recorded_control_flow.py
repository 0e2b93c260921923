"""Branches, loops and lists in each form that TensorFlow writes, with its results."""

import zipfile

import numpy as np
import pytest

from recorded_control_flow import RECORDED, replay

with zipfile.ZipFile(RECORDED) as recorded:
    TITLES = [name.removesuffix(".pb") for name in recorded.namelist() if name.endswith(".pb")]


@pytest.mark.parametrize("title", TITLES)
def test_gives_tensorflows_result(title, tmp_path):
    with zipfile.ZipFile(RECORDED) as recorded:
        path, results = recorded.extract(f"{title}.pb", tmp_path), np.load(recorded.extract(f"{title}.npz", tmp_path))
    replay(path, dict(results), device="cpu")
    if not title.startswith("random"):
        replay(path, dict(results), device="reference", optimize=False)
