"""Products of 8-bit integers are found as frameworks write them, and their near misses are left alone."""

import numpy as np
import pytest

import opgraph as og
from graphdefs import GraphDef, Type
from onnx_models import assert_as_runtime, integers, one_node
from opgraph import ops


def levels(case, dtype, *shape):
    return case.rng.integers(0, 256, shape, "uint8").view(dtype)


def wide(case, dtype, *shape, fed=False, zero=None):
    q = (case.feed if fed else case.graph.constant)(levels(case, "int8" if zero is None else "uint8", *shape))
    return ops.cast(q, dtype) if zero is None else ops.cast(q, dtype) - zero


def kernels(case, y, **options):
    """Return the kernels, having checked that the result is the reference's to the bit."""
    (got,), session = case.run([y], **options)
    np.testing.assert_array_equal(got, case.run([y], device="reference", optimize=False)[0][0], strict=True)
    return [timing.kernel for timing in session.profile(case.feeds)]


@pytest.mark.parametrize("dtype", ["int32", "int64", "float64"])
def test_an_einsum_of_widened_bytes_is_one_step(case, dtype):
    x, w = wide(case, dtype, 2, 7, 4, 30, fed=True), wide(case, dtype, 4, 30, 50)
    assert kernels(case, ops.cast(ops.einsum([x, w], "abcd,cde->abe"), "int32"), exact=True) == ["simd int8"]


def test_transposed_factors_keep_their_zero_points(case):
    x = wide(case, "int32", 9, 6, fed=True, zero=ops.cast(case.feed(np.array(77, "uint8")), "int32"))
    w = wide(case, "int32", 9, 9, zero=np.arange(9, dtype="int32")[:, None] * 30)
    assert "simd int8" in kernels(case, ops.matmul(x, w, transpose_a=True, transpose_b=True))


@pytest.mark.parametrize(
    ("x_zero", "w_zero"), [(-1, 0), (0, 256), (0.5, 0), (np.arange(300.0), 0), (0, np.arange(300.0)[:, None] % 200)]
)
def test_other_shifts_are_no_zero_points(case, x_zero, w_zero):
    x, w = wide(case, "float64", 3, 300, fed=True, zero=x_zero), wide(case, "float64", 300, 300, zero=w_zero)
    assert "simd int8" not in kernels(case, x @ w)


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_products_that_the_kernel_lacks_run_in_floats_that_are_exact(case, precision):
    by_row = wide(case, "int32", 5, 200, fed=True, zero=np.arange(5, dtype="int32")[:, None])
    batched = wide(case, "int32", 2, 5, 1000, fed=True) @ wide(case, "int32", 2, 1000, 7, fed=True)
    grouped = ops.conv(wide(case, "float64", 1, 8, 6, 6, fed=True), wide(case, "float64", 8, 2, 3, 3), groups=4)
    for y in by_row @ wide(case, "int32", 200, 40), batched, ops.cast(grouped, "int32"):
        assert "numpy" not in kernels(case, y, precision=precision)


def test_sums_beyond_float32_stay_exact(case):
    x, w = (ops.cast(case.feed(np.full(shape, 255, "uint8")), "int32") for shape in ((2, 259), (259, 2)))
    np.testing.assert_array_equal(case.run([x @ w])[0][0], np.full((2, 2), 259 * 255 * 255))


def test_dequantised_factors_are_multiplied_as_levels(case):
    x = wide(case, "float32", 2, 12, 7, 7, fed=True, zero=100) * 0.02
    w = wide(case, "float32", 20, 12, 3, 3) * case.constant(20, 1, 1, 1)
    picture = ops.relu(ops.conv(x, w, case.constant(20), pad=1))
    rows = x @ ops.transpose(case.constant(30, 1) * wide(case, "float32", 30, 7, zero=9))
    by_depth = x @ (wide(case, "float32", 7, 7) * case.constant(7, 1))
    depthwise = ops.conv(x, wide(case, "float32", 12, 1, 3, 3, zero=200) * 0.01, groups=12)
    assert case.check(picture, rows, depthwise, by_depth).count("simd int8") == 3
    assert "simd int8" not in case.check(picture, rows, exact=True)


@pytest.mark.parametrize(
    ("op", "x_shape", "w_shape"), [("MatMul", (2, 5, 300), (300, 6)), ("Conv", (1, 40, 5, 5), (6, 40, 3, 3))]
)
def test_onnx_products_run_on_the_integer_kernel(op, x_shape, w_shape):
    x, w = integers(0, 256, *x_shape, dtype="uint8"), integers(0, 256, *w_shape, dtype="uint8")
    x_zero, w_zero, scales = np.uint8(120), np.uint8(131), np.float32([2**-6, 2**-7, 0.25])
    for name, inputs in (
        (f"{op}Integer", [x, w, x_zero, w_zero]),
        (f"QLinear{op}", [x, scales[0], x_zero, w, scales[1], w_zero, scales[2], np.uint8(128)]),
    ):
        model, feeds = one_node(name, inputs)
        session = og.Session(assert_as_runtime(model, feeds), strict=True)
        assert "simd int8" in [timing.kernel for timing in session.profile(feeds)]


@pytest.mark.parametrize("zero", [100, -20, 300])
@pytest.mark.parametrize("op", ["QuantizedMatMul", "QuantizedConv2D"])
def test_tensorflows_products_take_a_zero_point_beyond_the_levels(op, zero):
    g, x, w = GraphDef(), integers(0, 256, 1, 4, 4, 6, dtype="uint8"), integers(0, 256, 3, 3, 6, 5, dtype="uint8")
    if op == "QuantizedMatMul":
        x, w, attrs = x[0, 0].T, w[0, 0], {"T1": Type("quint8"), "T2": Type("quint8"), "transpose_a": True}
        want = (x.T.astype(int) - zero) @ (w.astype(int) - 55)
    else:
        attrs = {"Tinput": Type("quint8"), "Tfilter": Type("quint8"), "strides": [1] * 4, "padding": "SAME"}
        padded = np.pad(x.astype(int) - zero, [(0, 0), (1, 1), (1, 1), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
        want = np.einsum("nyxcij,ijcf->nyxf", windows, w.astype(int) - 55)
    feeds = {"x": x, "low": np.float32(-zero), "high": np.float32(255 - zero)}
    x, low, high = (g.placeholder(name, array.shape, array.dtype) for name, array in feeds.items())
    y = g.node(op, x, w, low, high, -55.0, 200.0, **attrs)
    session = og.Session(g.load(), outputs=[y])
    np.testing.assert_array_equal(session.run(feeds)[0], want)
    assert "simd int8" in [timing.kernel for timing in session.profile(feeds)]
