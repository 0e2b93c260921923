"""Reductions, softmax, pooling and batch norm: long axes, NaN, infinities and large means."""

import numpy as np
import pytest

import opgraph as og
from cpu.single_op import assert_like_reference, random, run, with_special_values

LAYOUTS = ["channels_first", "channels_last"]
AXES = [None, (0,), (1,), (2,), (0, 1), (0, 2), (1, 2)]


def along_all_axes(op):
    return lambda x: [op(x, axis=axis) for axis in AXES]


@pytest.mark.parametrize("name", ["reduce_sum", "reduce_mean", "reduce_max", "reduce_min"])
def test_float_reductions(name):
    x = random(5, 67, 301)
    assert_like_reference(along_all_axes(getattr(og.ops, name)), x + 1, tolerance=1e-5)
    assert_like_reference(along_all_axes(getattr(og.ops, name)), with_special_values(x, 0.002), tolerance=1e-5)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("name", ["reduce_sum", "reduce_prod", "reduce_max", "reduce_min"])
def test_integer_reductions_wrap_around(name, dtype):
    assert_like_reference(
        along_all_axes(getattr(og.ops, name)), random(5, 67, 301, dtype=dtype) * 2_000_002 - 70_000_001
    )


def test_reductions_of_truth_values():
    rare = random(5, 67, 301) > 2.8
    assert_like_reference(along_all_axes(og.ops.reduce_any), rare)
    assert_like_reference(along_all_axes(og.ops.reduce_all), ~rare)


@pytest.mark.parametrize("shape", [(2_000_000,), (1_000_000, 2)])
def test_a_long_sum_loses_nothing(shape):
    (total,) = run(lambda x: og.ops.reduce_sum(x, axis=0), np.full(shape, 0.1, "float32"))
    np.testing.assert_allclose(total, shape[0] * float(np.float32(0.1)), rtol=1e-7)


@pytest.mark.parametrize("name", ["argmax", "argmin"])
def test_the_first_extreme_wins(name):
    x = with_special_values(np.round(random(40, 30, 50)), 0.01)
    assert_like_reference(lambda x: [getattr(og.ops, name)(x, axis=axis) for axis in range(3)], x)


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_softmax(name, axis):
    x = random(3, 21, 1000) * 20
    for values in (x, with_special_values(x, 0.001), np.where(x > 15, -np.inf, x)):
        assert_like_reference(lambda x: getattr(og.ops, name)(x, axis=axis), values, tolerance=1e-6)


def test_small_probabilities_keep_their_relative_accuracy():
    x = np.linspace(-80, 0, 4001, dtype="float32")
    exact = np.exp(x.astype("float64"))
    np.testing.assert_allclose(run(og.ops.softmax, x)[0], exact / exact.sum(), rtol=5e-7)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(4, 19, 35, 37), (2, 9, 10, 11, 17), (3, 700, 20)])
@pytest.mark.parametrize(("size", "stride", "pad"), [(3, 2, 1), (2, 2, 2), (2, 3, 0)])
def test_max_pooling_with_ties_and_special_values(shape, layout, size, stride, pad):
    window = {"size": size, "stride": stride, "pad": pad, "layout": layout}
    dims = shape[2:] if layout == "channels_first" else shape[1:-1]

    def build(x, other):
        y, indexes = og.ops.max_pool_with_indexes(x, **window)
        picked = og.ops.max_pool_gather(other, indexes, **window)
        return (
            og.ops.max_pool(x, **window),
            y,
            indexes,
            picked,
            og.ops.max_pool_grad(picked, indexes, dims=dims, **window),
        )

    assert_like_reference(
        build, with_special_values(np.round(random(*shape)), 0.1), np.round(random(*shape, seed=1) * 9)
    )


def test_an_index_outside_its_window_is_an_error():
    indexes = np.array([[[0, 2]]], "int32")
    with pytest.raises(og.Error, match="index 2 "):
        run(lambda dy, indexes: og.ops.max_pool_grad(dy, indexes, dims=4, size=2), random(1, 1, 2), indexes)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("count_pad", [True, False])
def test_average_pooling(layout, count_pad):
    window = {"size": 3, "stride": 2, "pad": ((1, 2), (0, 1)), "layout": layout, "count_pad": count_pad}

    def build(x):
        y = og.ops.avg_pool(x, **window)
        return y, og.ops.avg_pool_grad(y, dims=(35, 35), **window)

    assert_like_reference(build, with_special_values(random(2, 35, 35, 35), 0.001), tolerance=1e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("offset", [0, 1e4])
def test_batch_norm_beside_a_large_mean(layout, offset):
    x, dy, gamma, beta = (
        random(7, 19, 75, 19) + np.float32(offset),
        random(7, 19, 75, 19, seed=1),
        random(19),
        random(19, seed=1),
    )
    axes = (0, 2, 3) if layout == "channels_first" else (0, 1, 2)
    exact = x.astype("float64")
    mean, variance = exact.mean(axes, keepdims=True), exact.var(axes, keepdims=True)
    normalized = (exact - mean) / np.sqrt(variance + 1e-5) * gamma.reshape(mean.shape) + beta.reshape(mean.shape)

    results = run(lambda *operands: og.ops.normalize_batch(*operands, layout=layout), x, gamma, beta)
    np.testing.assert_allclose(results[0], normalized, atol=5e-6)
    np.testing.assert_allclose(results[1], mean.ravel(), rtol=2e-7)
    np.testing.assert_allclose(results[2], variance.ravel(), rtol=2e-7)
    saved = results[1], 1 / np.sqrt(results[2])
    assert_like_reference(
        lambda *operands: og.ops.normalize_batch_grad(*operands, layout=layout), x, dy, gamma, *saved, tolerance=1e-5
    )


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_width_floats_accumulate_in_float32(dtype):
    ones = np.ones((4096, 3), dtype)
    total, product = run(lambda x: (og.ops.reduce_sum(x, axis=0), og.ops.matmul(x, x, transpose_a=True)), ones)
    assert total.dtype == product.dtype == dtype
    assert (total == 4096).all()
    assert (product == 4096).all()


@pytest.mark.parametrize("method", ["nearest", "linear", "cubic", "area"])
@pytest.mark.parametrize("sampling", ["half_pixel", "asymmetric", "align_corners"])
@pytest.mark.parametrize(
    ("shape", "layout"),
    [((2, 3, 47, 61), "channels_first"), ((2, 47, 61, 3), "channels_last"), ((1, 47, 61, 21), "channels_last")],
)
def test_resize_and_its_adjoint(method, sampling, shape, layout):
    how = {"method": method, "sampling": sampling, "layout": layout}

    def build(x):
        return og.ops.resize(x, size=(94, 25), **how), og.ops.resize_grad(x, dims=(20, 150), **how)

    assert_like_reference(build, with_special_values(random(*shape), 0.001), tolerance=1e-6)


@pytest.mark.parametrize("method", ["linear", "cubic"])
def test_a_resize_rounds_each_product_as_the_reference_does(method):
    assert_like_reference(lambda x: og.ops.resize(x, (41, 37), method=method), random(1, 2, 19, 23))
