"""The stateful random ops, whose numbers no recording can hold. Each bound is six or more standard errors wide."""

import numpy as np
import pytest

import opgraph as og
from graphdefs import GraphDef, run_op
from opgraph.dtypes import FLOATS

COUNT = 40_000


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_dropout_that_keeps_all_is_exact(dtype, device):
    g, x = GraphDef(), np.linspace(-3, 3, COUNT).astype(dtype)
    keep = g.placeholder("keep", (), dtype)
    noise = g.node("RandomUniform", [COUNT], dtype=dtype, seed=1, seed2=2)
    y = g.node("Mul", g.node("RealDiv", x, keep), g.node("Floor", g.node("Add", keep, noise)))
    assert np.array_equal(g.run([y], {"keep": np.ones((), dtype)}, device)[0], x)


def test_each_node_and_each_run_draws_anew(device):
    g = GraphDef()
    names = [g.node("RandomUniform", [8], dtype=np.float32) for _ in range(2)]
    session = og.Session(g.load(), [], names, device=device)
    assert len({array.tobytes() for _ in range(2) for array in session.run({})}) == 4


@pytest.mark.parametrize(
    ("op", "mean", "deviation", "reach"),
    [("RandomUniform", 0.5, 12**-0.5, 0.5), ("RandomStandardNormal", 0, 1, 9), ("TruncatedNormal", 0, 0.8796, 2)],
)
def test_distribution(op, mean, deviation, reach):
    y = run_op(op, [COUNT], dtype=np.float32)
    assert (y.mean(), y.std()) == pytest.approx((mean, deviation), abs=7 * deviation / COUNT**0.5)
    assert np.abs(y - mean).max() <= reach


def test_integers_leave_out_the_upper_bound():
    assert set(run_op("RandomUniformInt", [999], -1, 2).tolist()) == {-1, 0, 1}


def test_classes_are_drawn_by_their_probabilities():
    logits = np.array([[np.log(0.2), -np.inf, np.log(0.8)], [900, 900, 0]], "float32")
    shares = [np.bincount(row, minlength=3) / COUNT for row in run_op("Multinomial", logits, COUNT)]
    np.testing.assert_allclose(shares, [[0.2, 0, 0.8], [0.5, 0.5, 0]], atol=0.02)
    assert shares[0][1] == shares[1][2] == 0


def test_shuffle_moves_whole_rows():
    x = np.arange(200).reshape(100, 2)
    y = run_op("RandomShuffle", x)
    assert not np.array_equal(x, y)
    assert np.array_equal(y[np.argsort(y[:, 0])], x)
