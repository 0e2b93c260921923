"""A node keeps the op that it was built with, down to the kernel, whatever is loaded later."""

import numpy as np
import pytest

import opgraph as og

DECLARATION = """
ops:
  {name}:
    inputs:
      x: {{type: float32, shape: "N"}}
    outputs:
      y: {{type: float32, shape: "N"}}
    {code}
"""
SCALE = DECLARATION.format(
    name="scale", code='kernels: {reference: "slow:scale", cpu: "fast:scale"}\n    gradient: "slow:gradient"'
)
TWICE = DECLARATION.format(name="twice", code='expand: "parts:twice"')


def load_scale(folder, factor):
    folder.mkdir(exist_ok=True)
    kernel = f"def scale(x): return x * {factor}\n"
    (folder / "fast.py").write_text(kernel)
    (folder / "slow.py").write_text(f"import opgraph\n{kernel}def gradient(node, dy): return opgraph.ops.scale(dy)\n")
    (folder / "scale.yaml").write_text(SCALE)
    og.load_ops(folder / "scale.yaml")


def built(name, **options):
    graph = og.Graph()
    return og.Session(graph, outputs=[getattr(og.ops, name)(graph.input("x", ("N",)))], **options)


def factor_of(session, size):
    return session.run({"x": np.ones(size, "float32")})[0][0]


def test_a_reloaded_file_changes_only_new_nodes(tmp_path, device, recwarn):
    load_scale(tmp_path, 2)
    used, unused = built("scale", device=device), built("scale", device=device)
    assert factor_of(used, 1) == 2
    load_scale(tmp_path, 3)
    assert [factor_of(used, 1), factor_of(used, 2), factor_of(unused, 1)] == [2, 2, 2]
    assert factor_of(built("scale", device=device), 1) == 3
    assert not recwarn


def test_a_fast_kernel_that_had_not_run_is_not_the_edited_one(tmp_path):
    load_scale(tmp_path, 2)
    session = built("scale", device="cpu")
    load_scale(tmp_path, 3)
    assert factor_of(session, 1) == 2


def test_another_file_that_takes_the_name_gets_a_warning(tmp_path, device):
    load_scale(tmp_path / "first", 2)
    session = built("scale", device=device)
    with pytest.warns(UserWarning, match=r"second.scale\.yaml takes the name scale from .*first.scale\.yaml"):
        load_scale(tmp_path / "second", 100)
    assert [factor_of(session, 1), factor_of(built("scale", device=device), 1)] == [2, 100]


def test_an_expansion_keeps_the_ops_that_it_calls(tmp_path):
    (tmp_path / "parts.py").write_text("from opgraph import ops\ndef twice(x): return ops.scale(ops.scale(x))\n")
    (tmp_path / "twice.yaml").write_text(TWICE)
    og.load_ops(tmp_path / "twice.yaml")
    sessions = []
    for factor in 2, 3, 5:
        load_scale(tmp_path, factor)
        sessions.append(built("twice"))
    assert [factor_of(session, 1) for session in sessions] == [4, 9, 25]


def test_a_gradient_keeps_the_ops_that_it_calls(tmp_path):
    load_scale(tmp_path, 2)
    old = built("scale")
    load_scale(tmp_path, 3)
    (dx,) = og.gradients(og.ops.reduce_sum(old.outputs[0]), old.inputs)
    assert factor_of(og.Session(old.graph, outputs=[dx]), 1) == 2
