"""The 8-bit product: on levels, and on floats under precision="int8"."""

import numpy as np
import pytest

import opgraph as og
from opgraph import ops
from opgraph.kernels.cpu.simd import integer

LAST = {"layout": "channels_last", "filter_layout": "channels_last"}


@pytest.fixture(params=["vnni", "pairs"], autouse=True)
def form(request, isa, monkeypatch):
    if request.param == "vnni" and not isa.vnni:
        pytest.skip("the instruction set has no VNNI here")
    monkeypatch.setattr(integer, "has_vnni", lambda: request.param == "vnni")


def levels(case, dtype, *shape):
    return case.rng.integers(0, 256, shape, "uint8").view(dtype)


def operands(case, x_shape, w_shape, filters):
    x_type, w_type = case.pick("int8", "uint8"), case.pick("int8", "uint8")
    x, w = case.feed(levels(case, x_type, *x_shape)), case.graph.constant(levels(case, w_type, *w_shape))
    w_zero = case.pick(None, case.graph.constant(levels(case, w_type, filters)))
    return x, w, case.pick(None, case.feed(levels(case, x_type))), w_zero


def test_sums_are_exact(case):
    shapes = [(1, 1, 1), (2, 3, 17), (3, 6, 40), (4, 65, 64), (5, 130, 71), (13, 7, 3), (150, 257, 130), (7, 600, 300)]
    products = [ops.integer_matmul(*operands(case, (m, k), (k, n), n)) for m, k, n in shapes]
    for attrs in {"pad": 1}, {"stride": 2, "pad": "same"}, {"dilation": 2, "pad": [(3, 0), (1, 4)]}, {}:
        products.append(ops.integer_conv(*operands(case, (2, 9, 8, 11), (19, 3, 2, 11), 19), **attrs, **LAST))
        for channels in 3, 85:
            factors = operands(case, (2, 5, 23, channels), (channels, 3, 2, 1), channels)
            products.append(ops.integer_conv(*factors, groups=channels, **attrs, **LAST))
    x, zero = case.feed(levels(case, "uint8", 2, 15, 11, 12)), case.feed(levels(case, "uint8"))
    for attrs in {}, {"stride": (1, 2)}, {"pad": [(0, 1), (0, 0)]}:  # The first is read where it lies.
        products.append(ops.integer_conv(x, levels(case, "int8", 70, 1, 1, 12), zero, **attrs, **LAST))
    assert set(case.check(*products, error=0)) == {"simd int8"}


def test_the_largest_levels_do_not_saturate(case):
    x = case.feed(np.full((3, 33000), 255, "uint8"))
    (sums,), _ = case.run([ops.integer_matmul(x, np.tile(np.int8([-128, 127]), (33000, 1)))], strict=True)
    np.testing.assert_array_equal(sums, [[33000 * 255 * -128, 33000 * 255 * 127]] * 3)


def test_the_work_after_the_sums_is_in_their_step_and_rounds_as_written(case):
    def floats():
        return ops.cast(ops.integer_matmul(*operands(case, (2, 9, 50), (50, 70), 70)), "float32")

    depthwise = ops.integer_conv(*operands(case, (2, 11, 70), (70, 3, 1), 70), groups=70, **LAST)
    results = [
        floats(),
        floats() * case.input(),
        ops.relu(case.input(70) * floats() + case.constant(70) + case.input(2, 9, 70)),
        ops.clip(floats() + case.constant(70), -900, 900) + case.input(2, 9, 70),
        ops.relu(ops.cast(depthwise, "float32") * case.input(70) + case.constant(70)) + case.input(2, 9, 70),
    ]
    assert case.check(*results, error=0) == ["simd int8"] * 5


def test_the_way_back_to_bytes_is_in_the_step_as_far_as_it_is_written(case):
    def stages(dtype):
        sums = ops.integer_matmul(*operands(case, (9, 50), (50, 27), 27)) + np.arange(27, dtype="int32") * 999
        floats = ops.cast(sums, "float32") * case.feed(np.float32([np.nan, 1e20, *[2**-11] * 25]))
        # With no clip these must fit, as NumPy's cast of other values depends on the CPU.
        modest = ops.cast(sums, "float32") * case.feed(np.full(27, 2**-13, "float32"))
        whole = ops.round(floats / 0.4)
        clipped = ops.clip(whole + 3, np.iinfo(dtype).min, np.iinfo(dtype).max)
        return [
            sums,
            floats / 0.4,
            whole,
            whole + 3,
            clipped,
            ops.cast(clipped, dtype),
            ops.cast(ops.round(modest), "int8"),
        ]

    results = [stages(case.pick("int8", "uint8"))[stage] for stage in (*range(7), 5, 5)]
    assert case.check(*results, error=0) == ["simd int8"] * 9


def test_other_work_after_the_sums_runs_apart(case):
    def floats():
        return ops.cast(ops.integer_matmul(*operands(case, (7, 5), (5, 7), 7)), "float32")

    by_row, twice = floats() * case.input(7, 1), floats()
    results = ops.swish(floats()) / 3, 3 / ops.clip(floats(), 1, 2), ops.round(floats() / 7) * 2, by_row, twice * twice
    assert case.check(*results).count("simd elementwise") == 5


def on_levels(case, *shape):
    """Return rows that quantising leaves as they are."""
    whole = case.rng.integers(-100, 156, shape)
    whole[..., :2] = -100, 155
    return whole.astype("float32") * np.float32(0.01)


def filters_on_levels(case, count, *shape):
    whole = case.rng.integers(-127, 128, (count, np.prod(shape)))
    whole[:, 0] = 127
    return (whole * case.rng.uniform(1e-4, 1e-3, (count, 1))).reshape(count, *shape).astype("float32")


def test_floats_that_lie_on_levels_lose_nothing(case):
    x, picture = case.feed(on_levels(case, 2, 70, 67)), case.feed(on_levels(case, 2, 9, 9, 11))
    w = filters_on_levels(case, 75, 67)
    results = [
        ops.gelu(x @ w.T + case.constant(75)),
        ops.matmul(x, w, transpose_b=True) + case.constant(75) + case.input(2, 70, 75),
        ops.relu(ops.conv(picture, filters_on_levels(case, 33, 3, 3, 11), case.constant(33), stride=2, pad=1, **LAST)),
    ]
    assert case.check(*results, precision="int8") == ["simd int8"] * 3


def test_each_row_has_its_own_range(case):
    rows = case.rng.normal(size=(12, 100)) * np.array([1, 1e30, 1e-30, 1e-42, 0, *[1] * 7])[:, None]
    rows[5], rows[6] = abs(rows[5]), -abs(rows[6])
    rows[7, :2], rows[8, 0], rows[9, 99], rows[10, 50], rows[11, 3] = (3e38, -3e38), np.inf, -np.inf, np.nan, -np.nan
    rows, w = rows.astype("float32"), case.rng.normal(size=(100, 40)).astype("float32") / 100
    (got,), _ = case.run([case.feed(rows) @ w], precision="int8")
    assert np.isnan(got[8:]).all()
    assert not got[4].any()
    x = rows[:8].astype("float64")
    half_step = np.maximum(np.ptp(np.c_[x, np.zeros(8)], axis=1, keepdims=True) / 255, 2.0**-126) / 2
    bound = half_step * abs(w).sum(0) + (abs(x) + half_step).sum(1, keepdims=True) * abs(w).max(0) / 254
    assert (abs(got[:8] - x @ w) <= bound).all()


def test_weights_that_levels_would_spoil_stay_floats(case):
    x, (infinite, whole) = case.input(5, 64), case.rng.normal(size=(2, 64, 32)).astype("float32")
    infinite[3, 4], whole[:, 7] = np.inf, np.arange(64) * 9
    assert "simd int8" not in case.check(x @ infinite, x @ whole, precision="int8")


def test_one_plan_serves_any_number_of_rows(case):
    x, w = case.graph.input("x", ("rows", 64), "float32"), filters_on_levels(case, 100, 64).T
    session = og.Session(case.graph, [x], [x @ w], precision="int8", threads=2)
    for rows in 3, 200, 1, 41, 0, 301:
        fed = on_levels(case, rows, 64)
        np.testing.assert_allclose(session.run({x: fed})[0], fed @ w, atol=1e-5)
