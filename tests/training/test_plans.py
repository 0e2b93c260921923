"""What the CPU makes of a training step."""

import math

import numpy as np
import pytest

import opgraph as og
from opgraph import ops

RNG = np.random.default_rng(0)
FEEDS = {name: RNG.standard_normal((12, 12), "float32") for name in "xy"}


def planned(build, strict=True):
    """Return the ops of each step, once the results are seen to be those of the plain graph."""
    graph = og.Graph()
    outputs = build(*(graph.input(name, array.shape) for name, array in FEEDS.items()))
    session = og.Session(graph, list(FEEDS), outputs, strict=strict)
    plain = og.Session(graph, list(FEEDS), outputs, device="reference", optimize=False)
    for got, want in zip(session.run(FEEDS), plain.run(FEEDS), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)
    assert session.explain().count("segment:") == 1 and "numpy" not in session.explain()
    return [" ".join(member.op for member in step.task.members) for step in session.profile(FEEDS)]


@pytest.mark.parametrize(
    ("activation", "is_gelu"),
    [
        (ops.gelu, True),
        (lambda x: x * (ops.erf(x / math.sqrt(2)) + 1) * 0.5, True),
        (lambda x: 0.5 * x * (1 + ops.erf(x * math.sqrt(0.5))), True),
        (lambda x: 0.5 * x * ops.erfc(-x * math.sqrt(0.5)), True),
        (lambda x: 0.5 * x * ops.erfc(x * math.sqrt(0.5)), False),
        (lambda x: 0.5 * x * (1 + ops.erf(x * 0.707)), False),
        (lambda x: 0.5 * x * (2 + ops.erf(x * math.sqrt(0.5))), False),
    ],
)
def test_the_gradient_of_gelu_is_recognised(activation, is_gelu):
    assert (planned(lambda x, dy: og.gradients(activation(x), [x], dy)) == ["gelu_slope multiply"]) == is_gelu


@pytest.mark.parametrize("flips", [{}, {"transpose_a": True}, {"transpose_b": True}])
def test_products_do_the_transposes_around_them(flips):
    def build(x, w):
        y = ops.matmul(ops.transpose(x), ops.transpose(w), **flips)
        return og.gradients(y, [x, w], y)

    assert planned(build) == ["matmul"] * 3


def test_the_gradient_of_a_square_takes_no_power():
    assert planned(lambda x, dy: og.gradients(x**2.0, [x], dy)) == ["multiply multiply"]


def test_the_gradient_of_a_split_is_one_join():
    def build(x, dy):
        return og.gradients(list(ops.split_evenly(x, 3, axis=1)), [x], [dy[:, :4]] * 3)

    assert "unslice" not in " ".join(planned(build))


def test_a_backward_turn_computes_what_it_would_otherwise_have_to_read():
    def build(x, w):
        _, y = og.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, ops.sigmoid(y @ w)), [0, x])
        return og.gradients(y, [x], x)

    steps = planned(build, strict=False)  # or the loop would be unrolled
    assert steps.count("gather") == 3
    assert sum("subtract multiply" in step for step in steps) == 3


def test_a_list_that_is_joined_stays_in_the_segment():
    def build(x, w):
        items = x.graph.apply("list_new", [x.graph.constant(3), x.graph.constant(-1)], {"dtype": x.dtype})
        _, items = og.while_loop(
            lambda i, _: i < 3,
            lambda i, items: (i + 1, i.graph.apply("list_set", [items, i, x[:5] @ w * ops.cast(i, x.dtype)])),
            [0, items],
        )
        return x.graph.apply("list_concat", [items, x.graph.constant([-1, 12])]).node.outputs

    assert "set_row" in planned(build, strict=False)
