"""A network of enough steps to be captured, for the tests of the runtime."""

import numpy as np

import opgraph as og
from cuda_support.comparing import assert_close, normal
from opgraph import ops

W = normal(8, 8, 3, 3) / 8


def network(x):
    y = ops.max_pool(ops.relu(ops.conv(ops.tanh(ops.conv(x, W, pad=1)), W, pad=1)), size=2)
    return ops.softmax(ops.reduce_mean(y, (2, 3))), y


def sessions(**options):
    graph = og.Graph()
    outputs = network(graph.input("x", ("N", 8, 8, 8), "float32"))
    return [og.Session(graph, outputs=outputs, device=device, **options) for device in ("cuda", "reference")]


def on_host(array):
    return array if isinstance(array, np.ndarray) else array.get()


def check(session, reference, x):
    expected = reference.run({"x": on_host(x)})
    for got, want in zip(session.run({"x": x}), expected, strict=True):
        assert isinstance(got, type(x))
        assert_close(on_host(got), want)
