import numpy as np
import pytest

from opgraph import ops


@pytest.mark.parametrize("shape", [(1,), (3, 7), (2, 5, 33), (70, 256)])
def test_layer_norm_is_one_step(case, isa, shape):
    x, gamma, beta = case.input(*shape), case.constant(shape[-1]), case.input(shape[-1])
    norms = [ops.layer_norm(x, g, b) for g in (None, gamma) for b in (None, beta)]
    assert case.check(*norms, error=3e-7) == ["simd layer norm"] * 4


def test_layer_norm_takes_rows_of_any_size(case, isa):
    rows = case.rng.normal(size=(9, 37)) * np.array([1, 1e30, 1e-30, 0, 1, 1, 1, 1, 1])[:, None]
    rows[0] += 1e6
    rows[4, 0], rows[5, 0], rows[6, 36], rows[7, 5] = 1e9, np.inf, -np.inf, np.nan
    x = case.feed(rows.astype("float32"))
    (got,), _ = case.run([ops.layer_norm(x, epsilon=1e-70)], strict=True)
    (want,), _ = case.run([ops.layer_norm(ops.cast(x, "float64"), epsilon=1e-70)], device="reference")
    np.testing.assert_allclose(got, want, rtol=2e-7, atol=1e-7)


@pytest.mark.parametrize("shape", [(3, 7), (70, 250)])
def test_gradients_along_rows_are_one_step_each(case, shape):
    x, dy = case.feed((case.rng.normal(size=shape) + 1e4).astype("float32")), case.input(*shape)
    slopes = [ops.layer_norm_grad(x, dy, gamma) for gamma in (None, case.input(shape[-1]))]
    kernels = case.check(*slopes, ops.softmax_grad(case.input(*shape), dy), error=5e-7)
    assert kernels == ["layer norm gradient", "layer norm gradient", "softmax gradient"]


def test_rms_norm_is_one_step(case, isa):
    x = case.feed((case.rng.normal(size=(3, 37)) * [[1], [1e30], [1e-3]]).astype("float32"))
    (got,), session = case.run([ops.rms_norm(x, gamma := case.constant(37))])
    (want,), _ = case.run([ops.rms_norm(ops.cast(x, "float64"), gamma)], device="reference")
    np.testing.assert_allclose(got, want, rtol=3e-7)
    assert "1 steps" in session.explain()


@pytest.mark.parametrize("groups", [1, 3, 18])
def test_group_norm_keeps_its_digits_beside_a_large_mean(case, groups):
    x = case.feed((case.rng.normal(size=(2, 43, 45, 18)) + 1e4).astype("float32"))
    gamma, beta = case.constant(18), case.input(18)
    (got,), session = case.run([ops.group_norm(x, gamma, beta, groups=groups)], threads=2)
    (want,), _ = case.run([ops.group_norm(ops.cast(x, "float64"), gamma, beta, groups=groups)], device="reference")
    np.testing.assert_allclose(got, want, rtol=1e-6, atol=1e-6)
    assert "1 steps" in session.explain()
