import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import opgraph as og
from opgraph.kernels.tasks import Step, Tensor
from opgraph.runtime.memory import place


def tensor(nbytes):
    return Tensor(np.dtype("uint8"), (nbytes,))


@settings(derandomize=True, deadline=None)
@given(st.data())
def test_tensors_that_are_alive_together_never_overlap(data):
    tensors, steps = [], []
    for nbytes in data.draw(st.lists(st.integers(0, 300), min_size=1, max_size=20)):
        reads = data.draw(st.lists(st.sampled_from(tensors), max_size=3)) if tensors else []
        tensors.append(tensor(nbytes))
        steps.append(Step("", None, reads, tensors[-1:]))
    offsets, size = place(steps, 64)
    last_use = {read: number for number, step in enumerate(steps) for read in (*step.reads, *step.writes)}
    assert all(offsets[each] % 64 == 0 and offsets[each] + each.nbytes <= size for each in tensors)
    for (_, a), (born, b) in itertools.combinations(enumerate(tensors), 2):
        if last_use[a] >= born:
            assert offsets[a] + a.nbytes <= offsets[b] or offsets[b] + b.nbytes <= offsets[a]


def test_chain_needs_room_for_two_tensors():
    tensors = [tensor(640) for _ in range(10)]
    assert place([Step("", None, [a], [b]) for a, b in itertools.pairwise(tensors)], 64)[1] == 1280


def test_only_a_dying_tensor_is_overwritten():
    a, b, c = (tensor(64) for _ in range(3))
    steps = [Step("", None, [], [a]), Step("", None, [a], [b], None, {b: a}), Step("", None, [a, b], [c], None, {c: a})]
    offsets, _ = place(steps, 64)
    assert offsets[b] != offsets[a] == offsets[c]


def test_update_runs_right_after_its_gradient():
    graph = og.Graph()
    x = graph.input("x", (8, 8))
    weights = [graph.parameter(f"w{number}", np.full((8, 8), number, "float32")) for number in range(6)]
    products = [x @ w for w in weights]
    updates = {w: w * 0.5 - product for w, product in zip(weights, products, strict=True)}
    session = og.Session(graph, outputs=[], updates=updates, device="reference")
    session.run({"x": np.ones((8, 8), "float32")})
    assert "arena of 512 bytes" in session.explain()
    assert (session.state["w4"] == 2 - 32).all()
