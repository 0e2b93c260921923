"""Runs small graphs on `cuda` and on `reference`."""

import os

import numpy as np

import opgraph as og
from opgraph.dtypes import FLOATS, as_dtype

ON_GPU = os.environ.get("OPGRAPH_TEST_CUDA") == "gpu"

# Of the largest expected value: a few roundings of the type.
TOLERANCES = {"float64": 1e-12, "float32": 1e-5, "float16": 2e-3, "bfloat16": 1.6e-2}


def normal(*shape, dtype="float32", seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(as_dtype(dtype))


def session_of(build, *arrays, **options):
    """Return a session of `build(*inputs)`, and the feeds that give it the arrays."""
    graph = og.Graph()
    inputs = [graph.input(f"x{number}", array.shape, array.dtype) for number, array in enumerate(arrays)]
    outputs = build(*inputs)
    outputs = list(outputs) if isinstance(outputs, tuple | list) else [outputs]
    options = {"device": "cuda", "strict": True} | options
    return og.Session(graph, inputs, outputs, **options), dict(zip(inputs, arrays, strict=True))


def run(build, *arrays, **options):
    session, feeds = session_of(build, *arrays, **options)
    return session.run(feeds)


def kernels_of(session, feeds=None):
    """Return the kernel of each step, as `explain()` names it."""
    return [line.rpartition("  [")[2][:-1] for line in session.explain(feeds).splitlines() if line.endswith("]")]


def libraries_of(kernels):
    """Return the library and the work of each kernel, without the engine or the reason."""
    return [kernel.partition(" (")[0] for kernel in kernels]


def assert_close(got, want, tolerance=None):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    if want.dtype not in FLOATS:
        np.testing.assert_array_equal(got, want)
        return
    tolerance = tolerance or TOLERANCES[want.dtype.name]
    got, want = got.astype(np.float64), want.astype(np.float64)
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * np.abs(want[np.isfinite(want)]).max(initial=0))


def assert_matches_reference(build, *arrays, tolerance=None, expected=None, **options):
    """Check a graph's results on `cuda` against its own or `expected`'s on `reference`, and return its kernels."""
    session, feeds = session_of(build, *arrays, **options)
    wanted = run(expected or build, *arrays, device="reference", optimize=False)
    for got, want in zip(session.run(feeds), wanted, strict=True):
        assert_close(got, want, tolerance)
    return kernels_of(session, feeds)
