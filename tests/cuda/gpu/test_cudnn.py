"""cuDNN's engines under each switch."""

import numpy as np
import pytest

from cuda_support.comparing import assert_matches_reference, normal, run, session_of
from opgraph import ops

LAST = {"layout": "channels_last", "filter_layout": "channels_last"}
MODES = [
    pytest.param("float32", {}, None, id="float32"),
    pytest.param("float32", {"tf32": True}, 2e-3, id="tf32"),
    pytest.param("float64", {}, None, id="float64"),
    pytest.param("float16", {}, None, id="float16"),
    pytest.param("bfloat16", {}, None, id="bfloat16"),
]
LAYERS = {  # batch and pixels, channels, filters, taps, attributes
    "stem": ((2, 38, 38), 3, 64, (7, 7), {"stride": 2, "pad": 3}),
    "pointwise": ((4, 14, 14), 64, 128, (1, 1), {}),
    "strided pointwise": ((4, 14, 14), 64, 128, (1, 1), {"stride": 2}),
    "square": ((4, 14, 14), 64, 64, (3, 3), {"pad": 1}),
    "uneven padding": ((2, 16, 16), 32, 32, (3, 3), {"stride": 2, "pad": "same"}),
    "padding past the filter": ((2, 9, 9), 16, 16, (2, 2), {"pad": ((3, 0), (1, 4))}),
    "depthwise": ((2, 15, 15), 32, 32, (3, 3), {"groups": 32, "pad": 1}),
    "grouped and dilated": ((2, 15, 15), 18, 30, (3, 2), {"groups": 3, "dilation": 2}),
    "one axis": ((2, 50), 16, 24, (5,), {"stride": 3}),
    "three axes": ((2, 6, 7, 8), 8, 16, (3, 3, 3), {"pad": 1}),
}


def three_convolutions(taps, attrs):
    def build(x, w):
        y = ops.conv(x, w, **attrs, **LAST)
        dy = normal(*y.shape, dtype=y.dtype)
        dx = ops.deconv(dy, w, out_size=x.shape[1:-1], **attrs, **LAST)
        return y, dx, ops.conv_filter_grad(x, dy, size=taps, **attrs, **LAST)

    return build


@pytest.mark.parametrize("autotune", [False, True])
@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize(("dtype", "options", "tolerance"), MODES)
def test_convolutions(layer, dtype, options, tolerance, autotune):
    pixels, channels, filters, taps, attrs = LAYERS[layer]
    x = normal(*pixels, channels, dtype=dtype)
    w = normal(filters, *taps, channels // attrs.get("groups", 1), dtype=dtype)
    build = three_convolutions(taps, attrs)
    kernels = assert_matches_reference(build, x, w, tolerance=tolerance, autotune=autotune, **options)
    assert sum(kernel.startswith("cudnn") for kernel in kernels) == 3, kernels


@pytest.mark.parametrize("autotune", [False, True])
@pytest.mark.parametrize("taps", [1, 3])
@pytest.mark.parametrize(("poisoned", "poison"), [(0, 1), (0, np.nan), (2, np.nan), (3, np.nan), (3, np.inf)])
@pytest.mark.parametrize(("dtype", "options", "tolerance"), MODES)
def test_a_residual_block_keeps_nan(taps, poisoned, poison, dtype, options, tolerance, autotune):
    shapes = (4, 14, 14, 64), (64, taps, taps, 64), (64,), (4, 14, 14, 64)
    arrays = [normal(*shape, dtype=dtype, seed=seed) for seed, shape in enumerate(shapes)]
    arrays[poisoned].flat[arrays[poisoned].size // 2] = poison

    def block(x, w, bias, skip):
        return ops.relu(ops.conv(x, w, bias, pad="same", **LAST) + skip)

    assert_matches_reference(block, *arrays, tolerance=tolerance, autotune=autotune, **options)


@pytest.mark.parametrize("rows", [1, 70])
@pytest.mark.parametrize(("dtype", "options", "tolerance"), MODES)
def test_a_dense_layer_keeps_nan(rows, dtype, options, tolerance):
    x, w, bias = (normal(*shape, dtype=dtype) for shape in ((rows, 512), (512, 200), (200,)))
    bias[3] = np.nan
    build = lambda x, w, bias: ops.relu(ops.matmul(x, w) + bias)  # noqa: E731
    assert_matches_reference(build, x, w, bias, tolerance=tolerance, **options)


def test_tf32_is_off_in_a_convolution_unless_asked_for():
    def build(x, w):
        return ops.conv(x[None, None], w[:, None, None], **LAST)

    x, w = np.eye(512, dtype="float32"), normal(512, 512)
    (exact,) = run(build, x, w, device="reference")
    np.testing.assert_array_equal(run(build, x, w)[0], exact)
    assert np.abs(run(build, x, w, tf32=True)[0] - exact).max() > 1e-4


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_deterministic_runs_agree_to_the_bit(dtype):
    arrays = normal(32, 28, 28, 32, dtype=dtype), normal(32, 3, 3, 32, dtype=dtype)
    build = three_convolutions((3, 3), {"stride": 2, "pad": 1})
    session, feeds = session_of(build, *arrays, deterministic=True, autotune=True)
    first = session.run(feeds)
    for _ in range(10):
        assert [result.tobytes() for result in session.run(feeds)] == [result.tobytes() for result in first]


def test_no_workspace_still_gives_the_results():
    build = three_convolutions((3, 3), {"pad": 1})
    assert_matches_reference(build, normal(4, 14, 14, 64), normal(64, 3, 3, 64), workspace_limit=0)
