"""A user's op, which tests save with one thing changed."""

DECLARATION = """\
ops:
  pair_sum:
    doc: Adds neighbouring columns in pairs.
    types: {T: [float32, float64]}
    inputs:
      x: {type: T, shape: "N L"}
    require:
      length_is_even: L % 2 == 0
    let:
      H: L // 2
    outputs:
      y: {type: T, shape: "N H"}
    kernels: {reference: "my_kernels:pair_sum"}
"""

KERNELS = """\
import numpy as np
from opgraph import ops

def pair_sum(x):
    return x[:, ::2] + x[:, 1::2]
"""


def saved(folder, *changes, code=""):
    """Write both files, with each (old, new) pair replaced in the declaration, and return the declaration's path."""
    text = DECLARATION
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (folder / "my_kernels.py").write_text(KERNELS + code)
    (folder / "my_ops.yaml").write_text(text, encoding="utf-8")
    return folder / "my_ops.yaml"


def adding(line):
    """Return the change that gives the op one more key."""
    return "    kernels:", f"    {line}\n    kernels:"
