"""Elementwise ops on float16 and bfloat16 round after each op, as NumPy does."""

import numpy as np
import pytest

import opgraph as og
from cpu.single_op import assert_like_reference, random, run
from opgraph.dtypes import HALVES

pytestmark = [pytest.mark.parametrize("dtype", HALVES, ids=str), pytest.mark.filterwarnings("ignore::RuntimeWarning")]


def test_every_number_and_every_tie_converts_exactly(dtype):
    every = np.arange(1 << 16, dtype="uint16").view(dtype)
    assert_like_reference(lambda x: og.ops.cast(x, "float32"), every)
    wide = every.astype("float32")
    ties = np.append(wide[:-1] / 2 + wide[1:] / 2, np.float32([65520, 1e5, 3.4e38, 1e-45]))
    near = np.concatenate([wide, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
    (narrow,) = run(lambda x: og.ops.cast(x, dtype), near)
    is_nan = np.isnan(near)
    np.testing.assert_array_equal(narrow.view("uint16")[~is_nan], near.astype(dtype).view("uint16")[~is_nan])
    assert np.isnan(narrow.astype("float32")[is_nan]).all()


@pytest.mark.parametrize("length", [3, 40])
def test_a_fused_chain_rounds_after_each_op(dtype, length):
    def chain(x, *others):
        for place, other in enumerate(others):
            x = x * other if place % 2 else x + other
        return og.ops.where(x > 0, x, x / 3)

    arrays = [random(5, 70, dtype=dtype), *(random(70, dtype=dtype, seed=seed) for seed in range(length))]
    (got,), (wanted,) = (run(chain, *arrays, device=device, optimize=True) for device in ("cpu", "reference"))
    np.testing.assert_array_equal(got.astype("float32"), wanted.astype("float32"))
