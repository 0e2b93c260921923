"""The recorded Chainer and Caffe2 vectors, and the training examples."""

import runpy
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_all_vectors_are_right(device):
    command = [sys.executable, ROOT / "tools" / "check_vectors.py", "--device", device]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.stdout == f"258 of 258 right on {device}\n", finished.stderr


def test_digits_are_learnt():
    assert runpy.run_path(ROOT / "examples" / "train_digits.py")["accuracy"] >= 0.97


def test_fine_tuning_learns_new_classes(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    results = runpy.run_path(ROOT / "examples" / "fine_tune.py")
    assert results["before"] < 0.1
    assert results["after"] > 0.95
