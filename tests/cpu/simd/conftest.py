import numpy as np
import pytest

import opgraph as og
from opgraph.kernels.cpu.simd import instruction_sets


@pytest.fixture(params=instruction_sets.USABLE, ids=lambda each: each.name)
def isa(request, monkeypatch):
    """Runs a test once for each instruction set that this CPU has."""
    monkeypatch.setattr(instruction_sets, "USABLE", [request.param])
    return request.param


class Case:
    """A graph with random inputs and weights, whose results on the cpu device must be the reference's."""

    def __init__(self, seed=0):
        self.graph, self.feeds, self.rng = og.Graph(), {}, np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def feed(self, array):
        value = self.graph.input(f"x{len(self.feeds)}", array.shape, array.dtype)
        self.feeds[value] = array
        return value

    def input(self, *shape):
        return self.feed(self.rng.normal(size=shape).astype("float32"))

    def constant(self, *shape, scale=1.0):
        return self.graph.constant(self.rng.normal(size=shape) * scale, "float32")

    def conv(self, x, filters, window=(1, 1), *, groups=1, pad="same", bias=True, **attrs):
        depth = x.shape[-1] // groups
        w = self.constant(filters, *window, depth, scale=(depth * np.prod(window)) ** -0.5)
        layouts = {"layout": "channels_last", "filter_layout": "channels_last"}
        return og.ops.conv(x, w, self.constant(filters) if bias else None, groups=groups, pad=pad, **layouts, **attrs)

    def depthwise(self, x, window=(3, 3), **attrs):
        return self.conv(x, x.shape[-1], window, groups=x.shape[-1], **attrs)

    def run(self, outputs, **options):
        session = og.Session(self.graph, list(self.feeds), outputs, **options)
        return session.run(self.feeds), session

    def check(self, *outputs, error=1e-5, threads=2, **options):
        """Return the kernel of each step. `error` is a share of a result's largest value."""
        results, session = self.run(outputs, threads=threads, strict=True, **options)
        for got, want in zip(results, self.run(outputs, device="reference", optimize=False)[0], strict=True):
            largest = np.abs(want[np.isfinite(want)]).max(initial=0)
            np.testing.assert_allclose(got, want, rtol=0, atol=error * largest, strict=True)
        return [timing.kernel for timing in session.profile(self.feeds)]


@pytest.fixture
def new_case():
    return Case


@pytest.fixture
def case():
    return Case()
