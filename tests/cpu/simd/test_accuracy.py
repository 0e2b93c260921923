"""What docs/accuracy.md promises of layers, on every instruction set."""

from dataclasses import replace

import numpy as np
import pytest

from opgraph import ops
from opgraph.kernels.cpu.simd import winograd

LAST = {"layout": "channels_last"}


def conv(x, w, bias=None, **attrs):
    return ops.conv(x, np.float32(w), bias, filter_layout="channels_last", **LAST, **attrs)


def run(case, y, **options):
    """Return the result, and the kernels that gave it."""
    (result,), session = case.run([y], **options)
    return result, [timing.kernel for timing in session.profile(case.feeds)]


@pytest.fixture(params=range(len(winograd._VARIANTS)))
def window(request, monkeypatch):
    """Has each of Winograd's tiles chosen in turn, and gives the window that it is for."""
    plan = winograd._plan

    def preferred(layer, variant, threads):
        return replace(plan(layer, variant, threads), cycles=0 if variant == request.param else np.inf)

    monkeypatch.setattr(winograd, "_plan", preferred)
    return tuple(tile.taps for tile in winograd._VARIANTS[request.param])


def assert_error_within(share, case, pictures, w, bias, groups):
    """`share` is of the largest input in an output's window, times its filter's sum of |w|."""
    x, w, bias = case.feed(np.float32(pictures)), np.float32(w), np.float32(bias)
    attrs = {"groups": groups, "pad": "same", "filter_layout": "channels_last", **LAST}
    got, (kernel,) = run(case, ops.conv(x, w, bias, **attrs), threads=2)
    assert kernel.startswith("simd winograd")
    wide = ops.cast(x, "float64")
    sizes = ops.reduce_max(ops.reshape(abs(wide), (*x.shape[:-1], groups, -1)), -1)
    largest = ops.max_pool(sizes, w.shape[1:3], stride=1, pad="same", **LAST)
    wanted = ops.conv(wide, np.float64(w), np.float64(bias), **attrs)
    (wanted, largest), _ = case.run([wanted, largest], device="reference")
    assert (abs(got - wanted) <= share * largest.repeat(len(w) // groups, -1) * abs(w).sum((1, 2, 3))).all()


def test_an_error_is_small_beside_the_inputs_of_its_own_window(isa, case, window):
    pictures = case.rng.normal(size=(6, 23, 26, 2 * 9))
    spots = case.rng.random((23, 26, 1)) < 0.03
    pictures[0, 3:15, 5:18] = 0
    pictures[1] = np.where(spots, -1e30, pictures[1])
    pictures[2] *= 10 ** case.rng.uniform(-6, 6, (23, 26, 1))
    pictures[3] *= np.where(spots, 30, 1)
    pictures[4] *= spots
    pictures[5, 7, 9, 17], pictures[5, 15, :, 0] = 1e9, 1e-20
    w, bias = case.rng.normal(size=(2 * 21, *window, 9)), case.rng.normal(size=42) * 1e-9
    assert_error_within(2e-5, case, pictures, w, bias, groups=2)


def test_the_widest_range_that_is_still_transformed(isa, case, window):
    sizes = np.kron(case.rng.choice([1, 31], (2, 15, 15, 1)), np.ones((1, 3, 3, 8)))
    pictures = sizes * case.rng.uniform(0.97, 1, sizes.shape) * case.rng.choice([-1, 1], sizes.shape)
    w = case.rng.normal(size=(64, *window, 8)) * 1e-3
    w.reshape(64, -1)[np.arange(64), case.rng.integers(w[0].size, size=64)] = 1.1
    assert_error_within(1e-4, case, pictures, w, np.zeros(64), groups=1)


def test_a_flat_area_stays_flat(isa, case, window):
    picture = np.float32(case.rng.normal(size=(1, 30, 30, 19)))
    picture[:, 3:, 5:] = picture[0, 0, 0]
    y = ops.swish(conv(case.feed(picture), case.rng.normal(size=(40, *window, 19)), case.constant(40)))
    got, (kernel,) = run(case, y, threads=3)
    assert kernel.startswith("simd winograd")
    assert (got[:, 3:, 5:] == got[0, -1, -1]).all()
    case.check(y)


@pytest.mark.parametrize("unit", [1, 1 / 16])
def test_whole_filters_on_whole_numbers_are_exact(isa, case, unit):
    x, w = case.feed(np.float32(case.rng.integers(0, 256, (1, 24, 24, 32)))), case.rng.normal(size=(32, 3, 3, 32))
    w[5] = case.rng.integers(-9, 9, w.shape[1:]) * unit
    y = conv(x, w, case.constant(32), pad="same")
    case.check(y[..., 5], (y / 3)[..., 5], error=0)


def test_a_filter_of_one_sign_keeps_the_sign_of_its_inputs(case):
    picture, w = case.rng.random((1, 24, 24, 32)), case.rng.random((32, 3, 3, 32))
    picture[..., 1:], w[..., 0] = 1e-12, 1e-12
    assert (run(case, conv(case.feed(np.float32(picture)), w))[0] > 0).all()


@pytest.mark.parametrize("weight", [np.inf, np.nan, 3e38])
def test_a_weight_out_of_range_gives_what_a_direct_sum_does(case, weight):
    w = case.rng.normal(size=(32, 3, 3, 32))
    w[3, 1, 1, 7] = weight
    y = conv(case.feed(np.float32(case.rng.random((1, 24, 24, 32)))), w)
    np.testing.assert_array_equal(run(case, y)[0], run(case, y, optimize=False)[0])


def test_trained_filters_keep_winograd_though_some_are_dead_or_pruned(case):
    w = case.rng.normal(size=(32, 3, 3, 32)) * (case.rng.random((32, 3, 3, 32)) < 0.3)
    w[4] = 0
    assert case.check(conv(case.input(1, 24, 24, 32), w)) == ["simd winograd F(4x4, 3x3)"]


SUMS_OF_NINE = {
    "conv": lambda x: conv(x, np.ones((4, 1, 1, 9))) / 9,
    "depthwise": lambda x: conv(x, np.ones((9, 3, 3, 1)), groups=9) / 9,
    "deconv": lambda x: ops.deconv(x, np.ones((9, 4, 1, 1), "float32"), **LAST) / 9,
    "shifted twice": lambda x: conv(x, np.ones((4, 1, 1, 9)), np.full(4, 0.3, "float32")) - 0.7,
    "product": lambda x: (x @ np.ones((9, 4), "float32")) * (1 / 9),
    "pooled": lambda x: ops.avg_pool(conv(x + np.float32(np.eye(3, 9)), np.ones((4, 1, 1, 9))), 3, **LAST),
}


@pytest.mark.parametrize("build", SUMS_OF_NINE.values(), ids=SUMS_OF_NINE)
def test_what_follows_a_whole_sum_rounds_as_it_is_written(case, build):
    levels = np.arange(256, dtype="float32").reshape(-1, 1, 1, 1)
    case.check(build(case.feed(np.tile(levels, (1, 3, 3, 9)))), error=0)


@pytest.mark.parametrize("size", [3, 7, 11, (1, 41), (3, 3, 7)])
@pytest.mark.parametrize("layout", ["channels_first", "channels_last"])
def test_an_average_of_equal_whole_numbers_is_that_number(isa, case, size, layout):
    levels = np.float32([1, 7, 255]).reshape(-1, 1, 1, 1, *[1] * (np.size(size) == 3))
    x = case.feed(np.tile(levels, (1, *[12] * (levels.ndim - 2), 45)))
    y = ops.avg_pool(x, size, stride=1, pad="same", count_pad=False, layout=layout)
    for optimize in (True, False):
        assert (case.run([y], optimize=optimize)[0][0] == levels).all()


def test_exact_fuses_and_gives_the_bits_of_the_ops_run_one_by_one(isa, case):
    x = case.input(2, 24, 24, 80)
    y = case.conv(x, 80, (3, 3), bias=False) + case.constant(80) + x
    y = case.conv(ops.relu((y - case.constant(80)) * case.constant(80) + case.constant(80)), 48)
    y = case.depthwise(y * ops.sigmoid(y), bias=False) + case.constant(48)
    y = case.conv(y * ops.clip(y + 3, 0, 6) / 6, 48) / 7
    y = ops.leaky_relu(case.conv(ops.relu(y) + 0.3 * (y - abs(y)), 48)) + y
    y = ops.avg_pool(case.conv(y, 16), 2, **LAST)
    y = (y @ case.constant(16, 5)) * case.constant(5)
    (exact, fused), (plain, apart) = run(case, y, exact=True), run(case, y, optimize=False)
    np.testing.assert_array_equal(exact, plain)
    assert len(fused) < len(apart) / 2
    assert (run(case, y)[0] != plain).any()


@pytest.mark.parametrize("rows", [1, 9])
def test_exact_adds_a_bias_and_a_residual_in_the_order_written(case, rows):
    x, bias, residual = case.input(rows, 16), case.constant(32), case.input(rows, 32)
    for first, second in (bias, residual), (residual, bias), (residual, case.input(rows, 32)):
        y = x @ case.constant(16, 32) + first + second
        (exact, fused), (plain, _) = run(case, y, exact=True), run(case, y, optimize=False)
        np.testing.assert_array_equal(exact, plain)
        assert len(fused) == (1 if first is bias else 2)
