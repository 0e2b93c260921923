"""NaN, infinities, subnormal numbers and the ends of the integer types come out as from the reference kernels."""

import numpy as np
import pytest

import opgraph as og
from cuda_support.comparing import assert_matches_reference, run
from opgraph import ops
from opgraph.dtypes import FLOATS, GROUPS, SIGNED_INTEGERS
from opgraph.kernels.cuda.formulas import FORMULAS, INTEGER_FAULTS
from opgraph.registry.table import find_op

SPECIAL = np.array([np.nan, -np.inf, np.inf, 0.0, -0.0, 1e-40, -1, 1, 0.1, 2.5, -3.5, 7, 80, -80, 200, -200], "float32")
ATTRS = {"clip": {"low": -1.0, "high": np.inf}, "cast": {"dtype": "float16"}}


def formulas_taking(dtype):
    return [name for name in FORMULAS if name != "where" and np.dtype(dtype) in find_op(name).dtypes["T"]]


def apply(name, x, y):
    return getattr(ops, name)(*(x, y)[: len(find_op(name).inputs)], **ATTRS.get(name, {}))


@pytest.mark.parametrize("name", formulas_taking("float32"))
def test_float_formula(name):
    arguments = lambda x, y: apply(name, x, y), SPECIAL[:, None], SPECIAL
    (got,), (want,) = run(*arguments), run(*arguments, device="reference")
    np.testing.assert_allclose(got, want, rtol=1e-6, atol=1e-44, strict=True)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64"])
@pytest.mark.parametrize(
    "name", ["abs", "sign", "square", "multiply", "floor_divide", "mod", "power", "shift_left", "shift_right"]
)
def test_integer_formula(name, dtype):
    limits = np.iinfo(dtype)
    x = np.array([limits.min, limits.max, 0, 1, -1, 7, -7]).astype(dtype)
    y = x[x >= 0] if name == "power" else x[x != 0]
    assert_matches_reference(lambda x, y: apply(name, x, y), x[:, None], y)


@pytest.mark.parametrize("name", INTEGER_FAULTS)
def test_a_refused_integer_names_its_node_and_spoils_no_later_run(name):
    graph = og.Graph()
    x, y = (graph.input(tag, (3,), "int32") for tag in "xy")
    session = og.Session(graph, outputs=[getattr(ops, name)(x, y, name="culprit") + 1], device="cuda")
    good = np.array([1, 2, 3], "int32")
    with pytest.raises(og.Error, match=f'{name} "culprit": {INTEGER_FAULTS[name]}'):
        session.run({x: good, y: np.array([1, -1 if name == "power" else 0, 3], "int32")})
    np.testing.assert_array_equal(session.run({x: good, y: good})[0], getattr(np, name)(good, good) + 1)


@pytest.mark.parametrize("index", [-1, 4, 1 << 32])
def test_an_index_outside_its_axis_is_an_error(index):
    x, indexes = np.ones((4, 2), "float32"), np.array([0, index, 1, 1])
    for build in (ops.gather, lambda dy, indexes: ops.gather_grad(dy, indexes, shape=(4, 2))):
        with pytest.raises(og.Error, match="outside an axis of size 4"):
            run(build, x, indexes)


def test_an_index_outside_its_window_is_an_error():
    dy, indexes = np.ones((1, 1, 2), "float32"), np.array([[[0, 2]]], "int32")
    with pytest.raises(og.Error, match="outside the window of 2"):
        run(lambda dy, indexes: ops.max_pool_grad(dy, indexes, size=2, dims=4), dy, indexes)
    with pytest.raises(og.Error, match="outside the window of 2"):
        run(lambda x, indexes: ops.max_pool_gather(x, indexes, size=2), np.ones((1, 1, 4), "float32"), indexes)


def test_the_first_nan_wins_a_window_or_a_line():
    x = np.array([[[1, np.nan, np.nan, -np.inf, -np.inf, -np.inf, 2, 5, 5]]], "float32")

    def build(x):
        lines = ops.reshape(x, (3, 3))
        extremes = ops.argmax(lines), ops.argmin(lines), ops.reduce_max(lines, 1), ops.reduce_min(lines, 1)
        return (
            *ops.max_pool_with_indexes(x, size=3),
            *ops.max_pool_with_indexes(x, size=2, pad=2),
            *extremes,
            *ops.top_k(x, k=9),
        )

    assert_matches_reference(build, x)


@pytest.mark.parametrize("layout", ["channels_first", "channels_last"])
@pytest.mark.parametrize("outlier", [0, 3000])
def test_statistics_survive_a_large_mean(layout, outlier):
    x = np.random.default_rng(0).normal(1e4, 1, (8, 24, 24, 24)).astype("float32")
    x[0, 0, 0, 0] += outlier
    ones = np.ones(24, "float32")
    build = lambda x, gamma, beta: ops.normalize_batch(x, gamma, beta, layout=layout)  # noqa: E731
    for got, want in zip(run(build, x, ones, ones), run(build, x, ones, ones, device="reference"), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("source", FLOATS, ids=str)
def test_a_cast_to_any_dtype(source):
    special, fractions = SPECIAL.astype(source), np.array([0.5, 0.99, 1.5, 100.7, 1e-3], source)
    assert_matches_reference(lambda x: ops.cast(x, "bool"), np.concatenate([special, fractions, -fractions]))
    assert_matches_reference(lambda x: [ops.cast(x, dtype) for dtype in GROUPS["any"]], fractions)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("shape", [(), (1, 1), (2,)])
def test_a_negative_zero_keeps_its_sign(shape, dtype):
    zero = np.full(shape, -0.0, dtype)
    for result in run(lambda x, one: (one / x, one / x.graph.constant(zero)), zero, np.ones(3, dtype)[:, None]):
        assert (result == -np.inf).all()


@pytest.mark.parametrize("dtype", [*SIGNED_INTEGERS, np.dtype("uint16")], ids=str)
def test_integers_wrap_inside_a_fused_kernel(dtype):
    limits = np.iinfo(dtype)
    x = np.array([limits.min, limits.max, limits.max // 2 + 1, 0, 1, 7], dtype)

    def build(a, b):
        tests = a + b < a, a - b > a, a * b > 0, ops.square(a) >= 0, a * 2 > a
        sums = ops.reduce_sum(b), ops.reduce_prod(a + 2), ops.cumsum(b), ops.gather_grad(b, [0, 0, 0, 1, 1, 1], [2])
        return *tests, *sums, *([-a < 0] if dtype.kind == "i" else [])

    assert_matches_reference(build, x[:, None], np.roll(x, -1))
