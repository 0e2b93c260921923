"""Deconvolution by way of a convolution."""

import numpy as np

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
