"""`precision` rounds products and what lies between them, and nothing else."""

import numpy as np
import pytest

import opgraph as og
from cuda_support.comparing import TOLERANCES, assert_matches_reference, normal, run, session_of
from opgraph import ops

X, W = normal(2, 8, 8, 16), normal(16, 3, 3, 16) / 12
LAST = {"layout": "channels_last", "filter_layout": "channels_last", "pad": 1}


def network(x, w):
    y = ops.relu(ops.conv(x, W, normal(16), **LAST))
    y = ops.max_pool(ops.relu(ops.conv(y, w, **LAST) + y), size=2, layout="channels_last")
    return ops.matmul(ops.reduce_mean(y, (1, 2)), normal(16, 8)), ops.conv_filter_grad(y, y, size=3, **LAST)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("precision", ["float16", "bfloat16"])
def test_results_stay_float32_and_close(precision, optimize):
    assert_matches_reference(network, X, W, precision=precision, optimize=optimize, tolerance=TOLERANCES[precision])
    rounded, exact = (run(network, X, W, precision=name, optimize=optimize)[0] for name in (precision, "float32"))
    assert np.abs(rounded - exact).max() > 1e-5 * np.abs(exact).max()


def test_int8_is_refused():
    with pytest.raises(og.Error, match="is for the cpu device"):
        session_of(network, X, W, precision="int8")


def test_activations_between_convolutions_are_stored_narrow():
    session, feeds = session_of(network, X, W, precision="float16")
    assert "float32[2, 8, 8, 16]" not in session.explain(feeds)


def test_what_could_overflow_is_not_stored_narrow():
    def build(x):
        large = ops.square(ops.conv(x, W, **LAST) * 1000)
        return ops.reduce_sum(large, 0), ops.reduce_mean(large, 1)

    assert_matches_reference(build, X, precision="float16", tolerance=4e-3)


def test_float64_is_left_alone():
    assert_matches_reference(ops.matmul, *[normal(9, 9, dtype="float64")] * 2, precision="bfloat16")


def test_half_data_does_not_round_a_float32_filter():
    x, w = (X / 1000).astype("float16"), W * 1e6
    assert_matches_reference(lambda x, w: ops.conv(x, w, **LAST), x, w)


def test_activations_stay_narrow_across_reshapes():
    def build(x):
        y = ops.relu(ops.reshape(ops.conv(x, W, **LAST), (8, 256)))
        y = ops.transpose(ops.reshape(ops.matmul(y, normal(256, 64) / 16), (8, 4, 16)), (1, 0, 2))
        return ops.matmul(ops.reshape(y, (4, 128)), normal(128, 8))

    assert_matches_reference(build, X, precision="float16", tolerance=TOLERANCES["float16"])
    session, feeds = session_of(build, X, precision="float16")
    assert session.explain(feeds).count("-> float32") == 1
