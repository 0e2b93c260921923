"""Convolutions, products and poolings of odd sizes against the reference, on every instruction set."""

import numpy as np
import pytest

from opgraph import ops
from opgraph.kernels.cpu.extension import native
from opgraph.kernels.cpu.simd import winograd


def random_window(case, channels):
    """Return a picture, a window that fits it, and the attributes of a convolution."""
    window = case.pick((1, 1), (3, 3), (3, 3), (5, 5), (7, 7), (1, 4), (2, 3))
    attrs = {"stride": case.pick(1, 1, 2, (1, 3)), "dilation": case.pick(1, 1, 1, (2, 3))}
    sizes = [case.pick(1, 4, 9, 14, 23) for _ in window]
    if case.pick(True, False):
        attrs |= {
            "pad": case.rng.integers(0, case.pick(1, 2, 5), (2, 2)).tolist(),
            "cover_all": case.pick(True, False),
        }
        dilation = np.broadcast_to(attrs["dilation"], 2)
        sizes = [size + (taps - 1) * int(gap) for size, taps, gap in zip(sizes, window, dilation, strict=True)]
    return case.input(case.pick(1, 2, 3), *sizes, channels), window, attrs


def test_direct_convolution(isa, new_case):
    for seed in range(30):
        case = new_case(seed)
        groups = case.pick(1, 1, 3)
        x, window, attrs = random_window(case, groups * case.pick(1, 3, 16, 21))
        y = case.conv(x, groups * case.pick(5, 16, 37, 70), window, groups=groups, bias=seed % 3 > 0, **attrs)
        assert case.check(y, optimize=False, threads=case.pick(1, 2, 3, 4)) == ["simd direct"]


def test_depthwise_convolution(isa, new_case):
    for seed in range(40):
        case = new_case(seed)
        x, window, attrs = random_window(case, case.pick(2, 16, 43, 200))
        y = ops.clip(case.depthwise(x, window, **attrs), -1, 1)
        y = y + case.input(*y.shape) if seed % 4 == 0 else y
        assert case.check(y, threads=case.pick(1, 2, 3)) == ["simd depthwise"]


def test_pooling(isa, new_case):
    for seed in range(25):
        case = new_case(seed)
        x, size, attrs = random_window(case, case.pick(1, 19, 70))
        case.feeds[x].flat[::97] = np.nan
        window = {"stride": attrs["stride"], "pad": attrs.get("pad", "same"), "layout": "channels_last"}
        means = [ops.avg_pool(x, size, count_pad=count, **window) for count in (True, False)]
        assert set(case.check(ops.max_pool(x, size, **window), *means)) == {"simd pooling"}


@pytest.mark.parametrize("variant", range(len(native.simd.winograd_variants())))
def test_each_winograd_tile(isa, new_case, monkeypatch, variant):
    plan = winograd._plan

    def preferred(layer, which, threads):
        algorithm = plan(layer, which, threads)
        return type(algorithm)(**vars(algorithm) | {"cycles": 0 if which == variant else np.inf})

    monkeypatch.setattr(winograd, "_plan", preferred)
    window = tuple(tile.taps for tile in winograd._VARIANTS[variant])
    shapes = [
        ((1, 1, 1, 8), 3, 1, "same"),
        ((2, 21, 18, 19), 70, 1, 0),
        ((1, 17, 26, 40), 33, (2, 3), "same"),
        ((1, 9, 9, 27), 60, 1, 2),
    ]
    for (shape, filters, dilation, pad), groups in zip(shapes, (1, 1, 1, 3), strict=True):
        case = new_case()
        x = case.input(*shape)
        y = case.conv(x, filters, window, groups=groups, dilation=dilation, pad=pad)
        y = ops.leaky_relu(y + case.input(*y.shape))
        (kernel,) = case.check(y, threads=3)
        assert kernel.startswith("simd winograd")
        # These reach only the outputs whose windows hold them.
        case.feeds[x].flat[case.rng.integers(case.feeds[x].size, size=9)] = [np.nan, np.inf, -np.inf] * 3
        case.check(y)


def test_winograd_is_chosen_only_where_it_saves_work(case):
    wide, colours = (case.conv(case.input(1, 24, 24, channels), 32, (3, 3)) for channels in (32, 3))
    assert case.check(wide) == ["simd winograd F(4x4, 3x3)"]
    assert case.check(wide, optimize=False) == case.check(colours) == ["simd direct"]
    assert len(case.check(wide, autotune=True)) == 1


@pytest.mark.parametrize(("rows", "depth", "columns"), [((1,), 1300, 130), ((2, 7), 5, 1), ((100,), 600, 48)])
@pytest.mark.parametrize("transposed", [False, True])
def test_product_with_constant_weights(isa, case, rows, depth, columns, transposed):
    b = case.constant(columns, depth) if transposed else case.constant(depth, columns)
    y = ops.matmul(case.input(*rows, depth), b, transpose_b=transposed) + case.constant(columns)
    assert case.check(ops.relu(y + case.input(*y.shape))) == ["simd direct"]


def test_few_filters_take_several_lanes_each(isa, new_case):
    for seed, filters in enumerate((1, 4, 7, 8, 12, 16, 20, 24, 40, 56)):
        case = new_case(seed)
        x, window, attrs = random_window(case, case.pick(22, 36, 600))
        case.feeds[x].flat[case.rng.integers(case.feeds[x].size)] = np.inf
        y = case.conv(x, filters, window, **attrs)
        y = ops.prelu(y + case.input(*y.shape), case.constant(filters))
        assert case.check(y, exact=True) == ["simd direct"]


def test_convolution_along_one_axis(isa, case):
    assert case.check(case.conv(case.input(2, 700, 6), 20, (9,), stride=2)) == ["simd direct"]


@pytest.mark.skipif(not native.simd.instruction_sets()[0].bfloat16, reason="this CPU has no bfloat16")
@pytest.mark.parametrize(("channels", "window"), [(3, (5, 5)), (33, (1, 1)), (600, (2, 2))])
def test_bfloat16_is_exact_on_values_that_it_can_hold(case, channels, window):
    x = case.feed(case.rng.integers(-9, 9, (2, 9, 11, channels)).astype("float32"))
    w = case.graph.constant(case.rng.integers(-9, 9, (40, *window, channels)), "float32")
    y = ops.conv(x, w, pad="same", layout="channels_last", filter_layout="channels_last")
    assert case.check(y, error=0, precision="bfloat16") == ["simd direct bfloat16"]
