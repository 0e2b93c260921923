"""What the cpu device fuses, and that the results stay the reference's."""

import numpy as np
import pytest

from opgraph import ops

LAST = {"layout": "channels_last"}
ENDINGS = {
    "relu": lambda case, y: ops.relu(y),
    "residual, clip": lambda case, y: ops.clip(case.input(*y.shape) + y, 0, 1),
    "two clips": lambda case, y: ops.relu(ops.clip(y, -1, 0.5)),
    "relu, residual": lambda case, y: ops.relu(y) + case.input(*y.shape),
    "prelu": lambda case, y: ops.prelu(y, case.constant(y.shape[-1])),
    "swish, residual": lambda case, y: y * ops.sigmoid(y) + case.input(*y.shape),
    "hard swish": lambda case, y: ops.hard_swish(y),
    "sigmoid": lambda case, y: ops.sigmoid(y),
}


def batch_norm(case, x):
    gamma, beta, mean = (case.constant(x.shape[-1]) for _ in range(3))
    return ops.relu(ops.normalize(x, gamma, beta, mean, ops.exp(gamma), **LAST))


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_layer_ends_with_its_activation(isa, case, ending):
    x = case.input(2, 13, 14, 35)
    layers = [case.conv(x, 21), case.conv(x, 35, (3, 3)), case.depthwise(x)]
    assert len(case.check(*(ENDINGS[ending](case, y) for y in layers))) == 3


def test_nan_passes_through_a_fused_clip(isa, case):
    x = case.input(1, 9, 9, 20)
    case.feeds[x][0, 4, 4, 3] = np.nan
    case.check(ops.clip(case.conv(x, 8), 0, 6), ops.relu(case.depthwise(x)))


def test_a_residual_that_is_also_the_input_is_not_overwritten(isa, case):
    x = ops.tanh(case.input(1, 20, 20, 80))
    case.check(ops.reduce_sum(case.conv(x, 80, (3, 3)) + x, 0))


def test_a_deep_layer_may_overwrite_its_residual(isa, case):
    y = case.conv(case.input(1, 5, 5, 1100), 24) + ops.tanh(case.input(1, 5, 5, 24))
    case.check(ops.reduce_sum(ops.relu(y), 0))


@pytest.mark.parametrize("images", [1, 3])
def test_a_gate_is_applied_by_the_next_convolution(isa, case, images):
    x, gate = case.input(images, 6, 7, 45), case.input(images, 1, 1, 45)
    assert case.check(case.conv(gate * x, 20)) == ["simd direct"]


def test_work_that_only_resembles_a_batch_norm_stays_apart(case):
    x, vector = case.input(1, 6, 6, 6), case.constant(6)
    starts = [vector - x, x * case.constant(6, 1), (x + vector) * vector, x * x, vector * case.input(1, 6, 6, 1)]
    assert case.check(*(case.conv(start, 9) for start in starts)).count("simd elementwise") == len(starts)


@pytest.mark.parametrize("images", [1, 2])
def test_a_dense_block_needs_no_copy_and_no_pass_for_its_batch_norms(isa, case, images):
    x = ops.max_pool(case.input(images, 24, 24, 10), 2, **LAST)
    for _ in range(3):
        x = ops.concat([x, case.conv(ops.relu(case.conv(batch_norm(case, x), 24)), 7, (3, 3))], -1)
    kernels = case.check(ops.avg_pool(case.conv(batch_norm(case, x), 16), 2, **LAST))
    assert len(kernels) == 9
    assert kernels[-2:] == ["simd pooling", "simd direct"]


def test_parts_that_cannot_move_are_copied(isa, case):
    x = case.input(2, 8, 8, 5)
    twice, fetched, viewed, reduced, free = (case.conv(x, filters) for filters in (3, 4, 5, 6, 7))
    first = ops.concat([twice, x, twice, fetched, viewed, reduced, free], 3)
    second = ops.concat([ops.tanh(free), free, first], 3)
    case.check(second, fetched, ops.exp(ops.reshape(viewed, (-1,))), ops.reduce_max(reduced, 1), case.depthwise(free))


@pytest.mark.parametrize(("window", "stride", "dilation"), [(3, 1, 1), (3, 2, 1), (5, 2, 1), (3, 1, 2), (2, 3, 1)])
@pytest.mark.parametrize(("images", "threads"), [(1, 2), (3, 1), (3, 2)])
def test_an_inverted_residual_block_is_one_step(isa, case, window, stride, dilation, images, threads):
    x = case.input(images, 47, 21, 10)
    wide = ops.hard_swish(case.conv(x, 42))
    y = case.conv(ops.relu(case.depthwise(wide, (window, window), stride=stride, dilation=dilation)), 10)
    (kernel,) = case.check(y + x if stride == 1 else y, threads=threads)
    assert kernel == "simd direct, depthwise, direct in bands"


def test_separable_layers_run_in_bands(isa, case):
    y = ops.relu(case.conv(case.input(2, 63, 30, 3), 12, (3, 3), stride=2))
    for filters in (20, 9, 33):
        y = ops.relu(case.conv(ops.relu(case.depthwise(y)), filters))
    assert len(case.check(y)) == 3


def test_pixels_that_a_stride_skips_are_not_computed(isa, case):
    x = case.input(2, 15, 14, 12)
    y = ops.relu(x + case.conv(ops.relu(case.conv(x, 8, (3, 3))), 12))
    left, right = (case.conv(y, filters, stride=2) for filters in (5, 9))
    assert "simd pooling" in case.check(left, right)
    assert "simd pooling" not in case.check(left, right, y)
    assert "simd pooling" not in case.check(left, case.conv(y, 5, stride=3))


@pytest.mark.parametrize("approximate", [False, True])
def test_a_product_ends_with_its_bias_gelu_and_residual(case, isa, approximate):
    product = ops.matmul(case.input(2, 9, 20), case.constant(20, 37)) + case.constant(37)
    assert case.check(ops.gelu(product, approximate=approximate) + case.input(2, 9, 37)) == ["simd direct"]


@pytest.mark.parametrize("window", [(1, 1), (3, 3), None])
@pytest.mark.parametrize("activation", [ops.relu, ops.hard_swish])
def test_a_scale_and_a_shift_after_an_activation_end_the_layer(case, isa, activation, window):
    x = case.input(2, 9, 8, 19)
    scale, shift = case.constant(19), case.constant(1)
    endings = [lambda y: y * scale, lambda y: y + shift, lambda y: y * scale + shift, lambda y: scale * y + x]
    layers = [end(activation(case.conv(x, 19, window) if window else case.depthwise(x))) for end in endings]
    assert len(case.check(*layers)) == len(endings)
    case.check(*(end(activation(case.conv(x, 19) + x)) * scale for end in endings))
