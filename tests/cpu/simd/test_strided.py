"""Steps read through slices, transposes and broadcasts, wherever strides can follow those."""

import math

import numpy as np
import pytest

import opgraph as og
from opgraph import ops


def moved(case, x):
    sizes = x.shape
    cut = case.pick(slice(1, None), slice(None, None, -1), slice(None, None, 2), slice(None, 1))
    axis = case.rng.integers(len(sizes))
    return case.pick(
        lambda: x[(*[slice(None)] * axis, cut)] if sizes[axis] > 1 else x,
        lambda: ops.transpose(x, [*case.rng.permutation(len(sizes) - 1).tolist(), len(sizes) - 1]),
        lambda: ops.broadcast_to(x, (2, *sizes)),
        lambda: ops.reshape(x, (*sizes[:axis], math.prod(sizes[axis : axis + 2]), *sizes[axis + 2 :])),
        lambda: ops.reshape(x, (*sizes[:axis], math.gcd(sizes[axis], 6), -1, *sizes[axis + 1 :])),
    )()


def test_any_moves_give_the_right_elements(new_case):
    kernels = []
    for seed in range(60):
        case = new_case(seed)
        values = [ops.tanh(case.input(4, 3, 6, 12))]
        for _ in range(4):
            values.append(moved(case, values[-1]))
        kernels += case.check(values[-1] * values[-1] + 1, case.pick(ops.exp, ops.softmax)(case.pick(*values)))
    assert 0 < kernels.count("copy") < 60


def test_the_parts_of_a_tensor_take_no_copy_at_any_length():
    graph = og.Graph()
    first, second = ops.split_evenly(graph.input("x", ("N", "L", 10)), 2, axis=-1)
    session = og.Session(graph, outputs=[ops.transpose(first, (1, 0, 2)) * ops.transpose(second, (1, 0, 2))])
    for shape in (2, 3), (4, 70), (1, 5), (3, 1), (0, 2):
        x = np.random.default_rng(0).normal(size=(*shape, 10)).astype("float32")
        np.testing.assert_array_equal(session.run({"x": x})[0], (x[..., :5] * x[..., 5:]).swapaxes(0, 1), strict=True)
        assert "[copy]" not in session.explain()


@pytest.mark.parametrize("step", [1, -1, 2])
def test_attention_takes_rows_that_are_not_dense(case, step):
    x, mask = case.input(1, 2, 5, 8)[..., ::step], case.input(5, 10)[:, ::step][:, :5]
    assert ("copy" in case.check(ops.attention(x, x, x, mask))) == (step != 1)


@pytest.mark.parametrize("window", [(1, 1), (3, 3)])
def test_layers_read_a_range_of_channels_in_place(case, window):
    first, second = ops.split(case.conv(case.input(2, 9, 7, 8), 27), [10, 17], axis=-1)
    third = case.conv(case.depthwise(second), 17, window) + second
    assert "copy" not in case.check(case.conv(ops.concat([first, second, third], -1), 5), case.conv(first, 9, window))
