"""Deconvolution by way of a convolution."""

import numpy as np
import pytest

import opgraph as og
from cpu.single_op import random, run, session_for


def test_random_geometries_agree_with_the_reference():
    rng, rewritten = np.random.default_rng(0), 0
    for _ in range(60):
        stride, lengths = rng.integers(1, 4, 2), rng.integers(4, 12, 2)
        window = stride * rng.integers(1, 4, 2)
        pad = rng.integers(0, window[:, None] // 2 + 2, (2, 2))
        size = stride * (lengths - 1) + window - pad.sum(1) + rng.integers(1 - stride, stride)
        if size.min() < window.max():
            continue
        channels, filters = rng.choice([1, 2, 5, 16, 24], 2)
        w, bias = random(channels, filters, *window), random(filters)
        attrs = {"stride": stride.tolist(), "pad": pad.tolist(), "out_size": size.tolist(), "layout": "channels_last"}

        def build(x, w=w, bias=bias, attrs=attrs):
            return og.ops.deconv(x, w, bias, **attrs)

        x = random(2, *lengths, channels)
        session, feeds = session_for(build, [x], optimize=True)
        (expected,) = run(build, x, device="reference")
        np.testing.assert_allclose(session.run(feeds)[0], expected, rtol=0, atol=1e-5 * np.abs(expected).max())
        rewritten += "oneDNN deconvolution" not in session.explain()
    assert rewritten > 20


EPILOGUES = {
    "relu": (og.ops.relu, 0),
    "prelu": (lambda y: og.ops.prelu(y, random(5)), 0),
    "bias and swish": (lambda y: og.ops.swish(y + random(1, 1, 1, 5)), 0),
    "a value for each pixel": (lambda y: og.ops.relu(y + random(*y.shape)), 1),
}


@pytest.mark.parametrize(("end", "steps_apart"), EPILOGUES.values(), ids=EPILOGUES)
@pytest.mark.parametrize(("window", "pad"), [(2, 0), (4, 1), (3, 1), (2, 2)])
def test_an_epilogue_that_treats_all_pixels_alike_is_fused(end, steps_apart, window, pad):
    graph = og.Graph()
    x = graph.input("x", (2, 6, 7, 3), "float32")
    y = end(og.ops.deconv(x, random(3, 5, window, window), stride=2, pad=pad, layout="channels_last"))
    session, feeds = og.Session(graph, [x], [y], strict=True), {x: random(*x.shape)}
    (expected,) = og.Session(graph, [x], [y], device="reference", optimize=False).run(feeds)
    np.testing.assert_allclose(session.run(feeds)[0], expected, rtol=0, atol=1e-5 * np.abs(expected).max())
    if window % 2 == 0 and pad < window:
        assert session.explain().count("simd elementwise") == steps_apart
