"""cuDNN's engines under each switch."""

import numpy as np
import pytest

from cuda_support.comparing import assert_matches_reference, normal, run, session_of
from cuda_support.convolutions import LAST, LAYERS, MODES, layer_arrays, three_convolutions
from opgraph import ops


@pytest.mark.parametrize("autotune", [False, True])
@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize(("dtype", "options", "tolerance"), MODES)
def test_convolutions(layer, dtype, options, tolerance, autotune):
    arrays, options = layer_arrays(layer, dtype), options | {"autotune": autotune}
    kernels = assert_matches_reference(three_convolutions(layer), *arrays, tolerance=tolerance, **options)
    expected = 0 if dtype == "float64" else 2 if layer == "depthwise" else 3
    assert sum(kernel.startswith("cudnn") for kernel in kernels) == expected, kernels


@pytest.mark.parametrize("autotune", [False, True])
@pytest.mark.parametrize("taps", [1, 3])
@pytest.mark.parametrize(("poisoned", "poison"), [(0, 1), (0, np.nan), (2, np.nan), (3, np.nan), (3, np.inf)])
@pytest.mark.parametrize(("dtype", "options", "tolerance"), MODES)
def test_an_exact_residual_block_keeps_nan(taps, poisoned, poison, dtype, options, tolerance, autotune):
    shapes = (4, 14, 14, 64), (64, taps, taps, 64), (64,), (4, 14, 14, 64)
    arrays = [normal(*shape, dtype=dtype, seed=seed) for seed, shape in enumerate(shapes)]
    arrays[poisoned].flat[arrays[poisoned].size // 2] = poison

    def block(x, w, bias, skip):
        return ops.relu(ops.conv(x, w, bias, pad="same", **LAST) + skip)

    assert_matches_reference(block, *arrays, tolerance=tolerance, autotune=autotune, exact=True, **options)


@pytest.mark.parametrize("rows", [1, 70])
@pytest.mark.parametrize(("dtype", "options", "tolerance"), MODES)
def test_an_exact_dense_layer_keeps_nan(rows, dtype, options, tolerance):
    x, w, bias = (normal(*shape, dtype=dtype) for shape in ((rows, 512), (512, 200), (200,)))
    bias[3] = np.nan
    build = lambda x, w, bias: ops.relu(ops.matmul(x, w) + bias)  # noqa: E731
    assert_matches_reference(build, x, w, bias, tolerance=tolerance, exact=True, **options)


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
    build = three_convolutions("uneven padding")
    session, feeds = session_of(build, *arrays, deterministic=True, autotune=True)
    first = session.run(feeds)
    for _ in range(10):
        assert [result.tobytes() for result in session.run(feeds)] == [result.tobytes() for result in first]


def test_no_workspace_still_gives_the_results():
    build = three_convolutions("square")
    assert_matches_reference(build, normal(4, 14, 14, 64), normal(64, 3, 3, 64), workspace_limit=0)
