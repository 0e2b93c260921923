"""Elementwise chains against the reference, on every instruction set."""

import numpy as np
import pytest

from opgraph import ops
from opgraph.kernels.cpu.elementwise import LONGEST_CHAIN

SPECIAL = np.array([0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 0.5, 1.5, 2.5, -3, 3, 1e-40, 88.7, 89, -104, 3e38, -3e38])
UNARY = """abs negative sign square reciprocal sqrt rsqrt exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh erf erfc floor ceil round relu leaky_relu elu sigmoid softplus swish hard_swish is_nan is_inf
    is_finite"""
ORDERED = "add subtract multiply maximum minimum equal not_equal less less_equal greater greater_equal"


def assert_like_reference(case, outputs, rtol=0.0):
    results, _ = case.run(list(outputs.values()), strict=True)
    wanted, _ = case.run(list(outputs.values()), device="reference", optimize=False)
    for name, got, want in zip(outputs, results, wanted, strict=True):
        if want.dtype.kind == "f":
            np.testing.assert_allclose(got, want, rtol=rtol, atol=1e-36, strict=True, err_msg=str(name))
        else:
            np.testing.assert_array_equal(got, want, strict=True, err_msg=str(name))


@pytest.mark.parametrize(("dtype", "rtol"), [("float32", 6e-7), ("float64", 1e-14)])
def test_functions_are_accurate_over_the_whole_range(isa, case, dtype, rtol):
    sizes = np.concatenate([np.linspace(0, 12, 1500), np.geomspace(1e-30, 80, 1501)])
    x = case.feed(np.concatenate([SPECIAL, sizes, -sizes]).astype(dtype))
    outputs = {name: getattr(ops, name)(x) for name in UNARY.split()}
    assert_like_reference(case, outputs | {"clip": ops.clip(x, -1, 6)}, rtol)


@pytest.mark.parametrize("approximate", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_gelu_keeps_the_digits_of_its_lower_tail(isa, case, dtype, approximate):
    values = np.concatenate([SPECIAL, np.linspace(-15, 15, 6001), np.geomspace(-1e-30, -1e30, 300)]).astype(dtype)
    (got,), _ = case.run([ops.gelu(case.feed(values), approximate=approximate)], strict=True)
    wide = ops.gelu(ops.cast(next(iter(case.feeds)), "float64"), approximate=approximate)
    (want,), _ = case.run([wide], device="reference")
    finite = np.isfinite(values)
    np.testing.assert_array_equal(got[~finite], want[~finite])
    # The rounding of x itself moves the tail by about x ** 2 units in the last place.
    units = 4 + 2 * np.clip(values[finite], -15, 0) ** 2
    assert (abs(got[finite] - want[finite]) <= units * np.finfo(dtype).eps * abs(want[finite]) + 1e-36).all()


@pytest.mark.parametrize("approximate", [False, True])
def test_gelu_gives_no_subnormal_number_to_slow_the_next_product(isa, case, approximate):
    (got,), _ = case.run([ops.gelu(case.feed(np.linspace(-16, -8, 2001, dtype="float32")), approximate=approximate)])
    assert abs(got[got != 0]).min() >= np.finfo("float32").tiny


def test_binary_ops_on_every_pair_of_special_values(isa, case):
    x, y = case.feed(SPECIAL[:, None].astype("float32")), case.feed(SPECIAL.astype("float32"))
    outputs = {name: getattr(ops, name)(x, y) for name in [*ORDERED.split(), "divide", "power", "prelu"]}
    assert_like_reference(case, outputs | {"where": ops.where(x < y, x, y), 2: x**2.0, 3: x**3.0}, 3e-7)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64"])
def test_integers_wrap_around(case, dtype):
    limits = np.iinfo(dtype)
    values = np.array([limits.min, limits.min + 1, max(-7, limits.min), 0, 3, 100, limits.max], dtype)
    x, y = case.feed(values[:, None]), case.feed(values)
    outputs = {name: getattr(ops, name)(x, y) for name in ORDERED.split()}
    outputs |= {name: getattr(ops, name)(x) for name in ("abs", "sign", "square", "relu")}
    assert_like_reference(case, outputs | {"floor_divide": x // 3, "mod": x % 3})


def test_casts_between_all_the_native_types(isa, case):
    types = ["bool", "uint8", "int32", "int64", "float32", "float64"]
    inputs = [case.feed(np.linspace(0, 200, 77).astype(dtype)) for dtype in types]
    assert_like_reference(case, {(x.dtype, to): ops.cast(x, to) for x in inputs for to in types if x.dtype != to})


@pytest.mark.parametrize(
    "shapes",
    [
        [(), (), ()],
        [(3, 700, 3), (3,), ()],
        [(2, 5, 3000), (5, 1), (2, 1, 3000)],
        [(4, 1, 33, 1, 9), (6, 1, 7, 1), (4, 6, 33, 7, 9)],
        [(2, 90, 90, 17), (2, 1, 1, 17), (90, 90, 1)],
    ],
)
def test_a_chain_broadcasts_its_operands_in_one_step(isa, case, shapes):
    x, y, z = (case.input(*shape) for shape in shapes)
    assert case.check(ops.tanh(ops.where(x * y > z, x, y) - z), threads=3) == ["simd elementwise"]


def test_branches_that_join_are_one_step(isa, case):
    x = case.input(40, 50) * 3.0
    assert case.check(0.5 * x * ops.erfc(-x * 0.5**0.5) + ops.tanh(x) * ops.sigmoid(x)) == ["simd elementwise"]


def test_a_long_chain_is_cut(case):
    x = case.input(100)
    for turn in range(3 * LONGEST_CHAIN):
        x = ops.clip(x, -3 + turn / 100, 3)
    assert len(case.check(x)) == 3


def test_an_operand_that_is_read_again_is_not_overwritten(case):
    shared = ops.exp(case.input(64, 64))
    first = ops.tanh(shared + ops.reshape(shared, (-1,))[:64])
    case.check(ops.reduce_sum(first * first, 0) * shared)


def test_a_chain_may_have_several_results(isa, case):
    x, bias = case.input(70, 50), case.input(50)
    gate = ops.sigmoid(x + bias)
    is_open, state = gate > 0.5, gate * x
    assert case.check(gate, state, ops.where(is_open, ops.tanh(state), gate)) == ["simd elementwise"]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_chains_results_may_differ_in_width(case, dtype):
    wide = ops.cast(ops.cast(case.input(70, 50), dtype), "float32")
    narrow = ops.cast(wide * 3, dtype)
    results = {"wide": wide, "narrow": narrow, "product": ops.cast(narrow, "float32") * wide}
    assert_like_reference(case, results)


def test_a_result_that_another_step_needs_first_ends_a_chain(case):
    gate = ops.sigmoid(case.input(20, 20))
    assert len(case.check(gate - ops.reduce_mean(gate, 0), ops.reshape(gate, [400]) * 2)) == 4
