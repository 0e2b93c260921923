"""Products run in the library that is meant, with their epilogues, and at the precision that was asked for."""

import numpy as np
import pytest

from cuda_support.comparing import assert_matches_reference, libraries_of, normal, run
from cuda_support.convolutions import layer_arrays, three_convolutions
from opgraph import ops


def test_tf32_is_off_in_a_matmul_unless_asked_for():
    x, w = np.eye(512, dtype="float32"), normal(512, 512)
    np.testing.assert_array_equal(run(ops.matmul, x, w)[0], w)
    assert np.abs(run(ops.matmul, x, w, tf32=True)[0] - w).max() > 1e-4


@pytest.mark.parametrize("autotune", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16"])
@pytest.mark.parametrize("flips", [(False, False), (True, False), (False, True), (True, True)], ids=str)
@pytest.mark.parametrize(
    ("a", "b"),
    [
        *[((64, 32), (32, 1)), ((64, 1), (1, 8)), ((1, 1), (1, 1)), ((1, 700), (700, 9)), ((16, 4096), (4096, 24))],
        *[((5, 7), (3, 7, 9)), ((3, 16, 8), (8, 24)), ((3, 16, 8), (3, 8, 24)), ((2, 1, 5, 8), (3, 8, 6))],
    ],
    ids=str,
)
def test_every_matmul_is_on_cublas(a, b, flips, dtype, autotune):
    arrays = [normal(*shape, dtype=dtype) for shape in (a, b)]
    arrays = [x.mT if flip else x for x, flip in zip(arrays, flips, strict=True)]
    build = lambda a, b: ops.matmul(a, b, transpose_a=flips[0], transpose_b=flips[1])  # noqa: E731
    *copies, product = libraries_of(assert_matches_reference(build, *arrays, autotune=autotune))
    assert (set(copies) - {"cuda broadcast"}, product) == (set(), "cublas matmul")


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("rows", [(1,), (5,), (3, 16)])
def test_a_dense_layer_takes_the_bias_the_residual_and_the_activation(rows, dtype):
    def layer(x, w, bias, skip):
        return ops.relu(ops.matmul(x, w, transpose_b=True) + bias + skip)

    arrays = [normal(*shape, dtype=dtype) for shape in ((*rows, 16), (8, 16), (8,), (*rows, 8))]
    assert libraries_of(assert_matches_reference(layer, *arrays)) == ["cublas matmul + add + add + relu"]


@pytest.mark.parametrize("product", ["conv", "matmul"])
def test_an_exact_relu_is_ours_and_keeps_nan(product):
    x = normal(2, 8, 8, 8)
    x[0, 0, 0, 0] = np.nan
    build = lambda x, w: ops.relu(getattr(ops, product)(x, w))  # noqa: E731
    assert "cuda relu" in libraries_of(assert_matches_reference(build, x, normal(2, 8, 8, 8), exact=True))


@pytest.mark.parametrize(
    ("layer", "dtype", "on_cudnn"), [("uneven padding", "float32", 3), ("pointwise", "float64", 0)]
)
def test_cudnn_is_not_given_what_it_gets_wrong(layer, dtype, on_cudnn):
    kernels = libraries_of(assert_matches_reference(three_convolutions(layer), *layer_arrays(layer, dtype)))
    assert sum(kernel.startswith("cudnn") for kernel in kernels) == on_cudnn
    assert ("cuda pad" in kernels) == (layer == "uneven padding")


@pytest.mark.parametrize(("channels", "dtype"), [(16, "bfloat16"), (8, "float32"), (3, "float16"), (2, "float64")])
@pytest.mark.parametrize("options", [{}, {"tf32": True}], ids=str)
def test_a_depthwise_convolution_has_its_own_kernel(channels, dtype, options):
    arrays = [normal(*shape, dtype=dtype) for shape in ((2, channels, 9, 8), (channels, 1, 3, 2), (channels,))]
    build = lambda x, w, bias: ops.relu(ops.conv(x, w, bias, groups=channels, stride=(2, 1), pad="same"))  # noqa: E731
    assert "cuda depthwise_conv" in libraries_of(assert_matches_reference(build, *arrays, **options))
