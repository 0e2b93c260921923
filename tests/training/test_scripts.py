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
