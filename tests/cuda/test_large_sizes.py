"""Sizes past those that drawn cases reach: several blocks, chunks and tiles, and packs of every width."""

import numpy as np
import pytest

from cuda_support.comparing import assert_matches_reference, libraries_of, normal
from opgraph import ops
from opgraph.kernels.cuda import launches

LAYOUTS = ["channels_first", "channels_last"]


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((70001,), None), ((3, 5000), 1), ((5000, 3), 0), ((700, 37), 0), ((6, 50, 5, 40), (1, 3)), ((900, 5), 1)],
)
def test_reductions(shape, axis):
    x = normal(*shape) + 1
    assert_matches_reference(lambda x: (ops.reduce_mean(x, axis), ops.reduce_max(x, axis)), x)


@pytest.mark.parametrize(("shape", "axis"), [((3, 3000), 1), ((2, 300, 19), 1), ((600, 3), 1)])
def test_work_along_an_axis(shape, axis):
    x = np.round(normal(*shape) * 4)  # with ties
    assert_matches_reference(lambda x: (ops.softmax(x, axis), ops.log_softmax(x, axis), ops.argmax(x, axis)), x)
    assert_matches_reference(lambda x: (*ops.top_k(x, k=3), ops.cumsum(x, axis)), x)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("shape", "dtype"), [((16, 24, 12, 40), "float32"), ((9, 7, 33, 7), "float32"), ((8, 16, 8, 136), "bfloat16")]
)
def test_batch_norm(layout, shape, dtype):
    def build(x, dy, gamma, beta):
        y, mean, variance = ops.normalize_batch(x, gamma, beta, layout=layout)
        return y, mean, variance, *ops.normalize_batch_grad(x, dy, gamma, mean, ops.rsqrt(variance), layout=layout)

    channels = shape[-1 if layout == "channels_last" else 1]
    data = (normal(*shape, dtype=dtype, seed=seed) for seed in (0, 1))
    assert_matches_reference(build, *data, normal(channels), normal(channels, seed=1), optimize=False)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("channels", "dtype"), [(16, "float16"), (12, "float32"), (6, "float64")])
def test_pooling(layout, channels, dtype):
    window = {"size": 3, "stride": 2, "pad": 1, "layout": layout}

    def build(x):
        y, indexes = ops.max_pool_with_indexes(x, **window)
        mean, dims = ops.avg_pool(x, count_pad=False, **window), (channels, channels)
        adjoints = ops.max_pool_grad(y, indexes, dims=dims, **window), ops.avg_pool_grad(mean, dims=dims, **window)
        return y, indexes, mean, ops.max_pool_gather(x, indexes, **window), *adjoints

    assert_matches_reference(build, normal(3, channels, channels, channels, dtype=dtype), optimize=False)


@pytest.mark.parametrize("cudnn", [True, False])
@pytest.mark.parametrize(
    ("a", "b"), [((70, 33), (33, 130)), ((2, 1, 70, 20), (3, 20, 65)), ((4, 40, 24), (24, 8)), ((3, 700), (700, 9))]
)
@pytest.mark.parametrize("transposed", [False, True])
def test_matmul(a, b, transposed, cudnn):
    arrays = [np.swapaxes(normal(*shape), -1, -2) if transposed else normal(*shape) for shape in (a, b)]
    kernels = assert_matches_reference(
        lambda a, b: ops.matmul(a, b, transpose_a=transposed, transpose_b=transposed), *arrays, cudnn=cudnn
    )
    assert ("cublas matmul" if cudnn else "cuda matmul") in libraries_of(kernels)


def test_own_filter_gradient_sums_many_chunks():
    build = lambda x, dy: ops.conv_filter_grad(x, dy, size=3, pad=1, groups=2)  # noqa: E731
    assert_matches_reference(build, normal(4, 4, 20, 20), normal(4, 6, 20, 20), cudnn=False)


def test_repeated_indexes_add_up():
    indexes = np.random.default_rng(0).integers(0, 50, 400)
    assert_matches_reference(lambda dy, indexes: ops.gather_grad(dy, indexes, shape=(50, 9)), normal(400, 9), indexes)


@pytest.mark.parametrize("start", [0, 1, 4])
def test_slices_at_any_alignment(start):
    build = lambda x: ops.concat([x[:, start : start + 8], x[::-1, 7::-1], x[:, :1]], axis=1)  # noqa: E731
    assert_matches_reference(build, normal(70, 16))


def test_counting_in_64_bits(monkeypatch):
    monkeypatch.setattr(launches, "_LARGE", 0)

    def build(x, w, gamma):
        y = ops.normalize_batch(ops.conv(x, w, pad=1), gamma, gamma).y
        return ops.softmax(ops.matmul(*[ops.reduce_sum(ops.max_pool(y, size=2), 0)] * 2))

    assert_matches_reference(build, normal(2, 3, 8, 8), normal(4, 3, 3, 3), normal(4) / 4, cudnn=False)
