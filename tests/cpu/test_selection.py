"""top_k, running sums, coordinates, suppression and random numbers, at sizes that the generated tests do not reach."""

import numpy as np
import pytest

import opgraph as og
from cpu.single_op import assert_like_reference, random, run, session_for, with_special_values


@pytest.mark.parametrize("k", [1, 7, 300, 2999, 3000])
def test_top_k_keeps_the_first_of_a_tie_and_puts_nan_on_top(k):
    few_values = np.round(random(12, 3000) * 2)  # with zeros of both signs
    rising = np.arange(3000)[None] + 2**60
    for x in few_values, with_special_values(few_values, 0.002), random(2, 3000, dtype="float64"), rising, -rising:
        assert_like_reference(lambda x: og.ops.top_k(x, k), x)


@pytest.mark.parametrize("dtype", ["float32", "float16", "int32"])
def test_running_sums_and_products(dtype):
    def each_way(x):
        ways = [{"axis": axis, "exclusive": a, "reverse": b} for axis in range(3) for a in (0, 1) for b in (0, 1)]
        return [op(x, **way) for op in (og.ops.cumsum, og.ops.cumprod) for way in ways]

    assert_like_reference(each_way, random(3, 11, 1100, dtype=dtype))


@pytest.mark.parametrize("combine", ["replace", "sum", "prod", "min", "max"])
def test_scatters_apply_repeated_coordinates_in_order(combine):
    def twice(x, at, updates):
        first = og.ops.scatter_nd(-x, at, updates, combine=combine)  # Its x is free to be overwritten.
        return og.ops.scatter_nd(first, at, -updates, combine=combine), first

    assert_like_reference(twice, random(7, 7, 5), random(90, 2, dtype="int64") % 7, with_special_values(random(90, 5)))


@pytest.mark.parametrize("at", [[1, 3], [-1, 0]])
def test_a_scatter_outside_an_axis_is_an_error(at):
    with pytest.raises(og.Error, match=rf"coordinates \[{at[0]}, {at[1]}\] are outside the shape \(4, 3\)"):
        run(og.ops.scatter_nd, random(4, 3), np.array([at]), random(1))


@pytest.mark.parametrize("shape", [(), (1001,), (3, 1, 17, 29), (40, 0)])
def test_nonzero(shape):
    x = random(*shape)
    for given in x > 2, x > -1, np.asfortranarray(x > 0), with_special_values(np.round(x)):
        assert_like_reference(og.ops.nonzero, np.asarray(given))


def boxes_on_a_grid(*shape):
    """Overlaps often equal the threshold. Some boxes are flipped, flat, or not finite."""
    return with_special_values(np.round(random(*shape, 4) * 3), 0.005)


@pytest.mark.parametrize(("limit", "threshold", "sigma"), [(1000, 0.5, 0), (20, 0.25, 0), (9, -1, 0), (60, 0.5, 0.3)])
def test_suppression(limit, threshold, sigma):
    scores = with_special_values(np.round(random(400), 1))
    settings = np.float32(threshold), np.float32(-1), np.float32(sigma)
    assert_like_reference(
        lambda *xs: og.ops.non_max_suppression(*xs, limit=limit),
        *(boxes_on_a_grid(400), scores, *map(np.asarray, settings)),
        tolerance=1e-6 if sigma else 0,
    )


@pytest.mark.parametrize(("sets", "limit", "per_class"), [(1, 30, 30), (5, 100, 12), (5, 3, 0)])
def test_selected_detections(sets, limit, per_class):
    assert_like_reference(
        lambda boxes, scores: og.ops.select_detections(boxes, scores, 0.25, 0, limit=limit, limit_per_class=per_class),
        *(boxes_on_a_grid(2, 150, sets), np.round(random(2, 150, 5), 1)),
    )


def test_suppression_that_the_kernel_cannot_do_says_why():
    arrays = [random(9, 4, dtype="float64"), random(9, dtype="float64")]
    with pytest.raises(og.Error, match="the native kernel has no float64"):
        run(lambda *xs: og.ops.non_max_suppression(*xs, 0.5, 0, limit=3), *arrays)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_random_numbers_are_even_unrelated_and_new_on_each_run(dtype):
    session, feeds = session_for(lambda low: og.ops.random_uniform(low, 3, [100_000]), [np.array(-1, dtype)])
    first, second = (session.run(feeds)[0] for _ in range(2))
    assert -1 <= first.min() < first.max() < 3
    # Each bound is more than six standard deviations wide.
    np.testing.assert_allclose(np.histogram(first, 10, (-1, 3))[0], 10_000, atol=700)
    others = second[1:], first[1:], np.roll(first, 33_333)[:-1]
    assert np.abs(np.corrcoef(first[:-1], others)[0, 1:]).max() < 0.025
    with pytest.raises(og.Error, match="no number from 3 up to 3"):
        session.run({"x0": np.array(3, dtype)})
