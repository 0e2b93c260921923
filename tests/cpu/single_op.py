"""Runs one op on the cpu device, where it must be native, and on the reference."""

import numpy as np

import opgraph as og

# Three threads share work out unevenly, and exercise the threaded paths on any machine.
THREADS = 3


def random(*shape, dtype="float32", seed=0):
    values = np.random.default_rng([seed, *shape]).standard_normal(shape, dtype="float32")
    return (values if np.dtype(dtype).kind in "fV" else np.abs(values * 30).astype("int64") % 100).astype(dtype)


def session_for(build, arrays, device="cpu", **options):
    """Return a session of `build(*inputs)` with no rewrites, and its feeds."""
    graph = og.Graph()
    feeds = {f"x{position}": array for position, array in enumerate(arrays)}
    outputs = build(*(graph.input(name, array.shape, array.dtype) for name, array in feeds.items()))
    outputs = list(outputs) if isinstance(outputs, tuple | list) else [outputs]
    options = {"optimize": False, "strict": device == "cpu", "threads": THREADS, **options}
    return og.Session(graph, inputs=list(feeds), outputs=outputs, device=device, **options), feeds


def run(build, *arrays, device="cpu", **options):
    session, feeds = session_for(build, arrays, device, **options)
    return session.run(feeds)


def assert_like_reference(build, *arrays, tolerance=0.0):
    """The tolerance is a share of the largest finite result. NaN and infinities must be in the same places."""
    for actual, expected in zip(run(build, *arrays), run(build, *arrays, device="reference"), strict=True):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        actual, expected = actual.astype("float64"), expected.astype("float64")
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * largest)


def with_special_values(array, share=0.02):
    """Return a copy in which some elements are NaN or infinite."""
    rng = np.random.default_rng(0)
    special = rng.choice(np.array([np.nan, np.inf, -np.inf], array.dtype), array.shape)
    return np.where(rng.random(array.shape) < share, special, array)
