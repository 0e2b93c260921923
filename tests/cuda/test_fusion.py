"""Fused steps give the results of separate ones, and never lose a tensor that something else needs."""

import numpy as np
import pytest

from cuda_support.comparing import assert_matches_reference, normal, run
from opgraph import ops

X, W, CHANNELS = normal(2, 8, 6, 6), normal(8, 8, 3, 3), normal(8)


def test_a_momentum_update_is_one_kernel():
    def update(weights, velocity, gradient):
        velocity = velocity * 0.9 + gradient
        return weights - velocity * 0.1, velocity

    assert len(assert_matches_reference(update, *(normal(5, 12, seed=seed) for seed in range(3)))) == 1


def test_a_fused_chain_rounds_like_its_separate_ops():
    build = lambda x, y: ops.floor((x * y + x) * 100)  # noqa: E731
    for dtype in ("float16", "float32"):
        arrays = normal(4096, dtype=dtype), normal(4096, dtype=dtype, seed=1)
        np.testing.assert_array_equal(run(build, *arrays), run(build, *arrays, device="reference"))


def test_batch_norm_takes_the_residual_and_the_activation():
    def block(x, skip, gamma):
        y, mean, _ = ops.normalize_batch(x, gamma, gamma, layout="channels_last")
        return ops.relu(y + skip), mean

    kernels = assert_matches_reference(block, normal(6, 8), normal(6, 8, seed=1), CHANNELS)
    assert kernels == ["cuda sum_moments", "cuda finish_moments", "cuda normalize + add + relu"]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("switches", [{}, {"cudnn": False}], ids=str)
def test_random_graphs(seed, switches):
    def build(x, w, gamma):
        random = np.random.default_rng(seed)
        column = ops.reshape(gamma, (8, 1, 1))
        layers = [
            lambda a, b: a + b,
            lambda a, b: a + a,
            lambda a, b: a + column,
            lambda a, b: ops.relu(a),
            lambda a, b: ops.tanh(a) * b,
            lambda a, b: ops.where(a > 0.5, a, b),
            lambda a, b: ops.reshape(ops.reshape(a, (16, 36)) * 0.5, a.shape) - a,
            lambda a, b: a - ops.reduce_mean(b, 0),
            lambda a, b: ops.conv(a, w, pad=1),
            lambda a, b: ops.relu(ops.conv(a, w, gamma, pad=1) + b),
            lambda a, b: ops.swish(ops.conv(a, W[:, :1], gamma, pad=1, groups=8)) * b,
            lambda a, b: ops.normalize_batch(a, gamma, gamma).y,
            lambda a, b: (norm := ops.normalize_batch(a, gamma, gamma)).y + ops.reshape(norm.mean, (8, 1, 1)),
        ]
        values = [x]
        for _ in range(10):
            values.append(layers[random.integers(len(layers))](values[-1], values[random.integers(len(values))]))
        return values[-1], values[random.integers(1, len(values))]

    assert_matches_reference(build, X, W / 8, CHANNELS, tolerance=1e-4, **switches)
