"""Each rule fires where it should, leaves alone what it must, and keeps the results."""

import re

import numpy as np
import pytest

import opgraph as og
from opgraph import ops

RNG = np.random.default_rng(0)
W = RNG.normal(size=(4, 3, 3, 4)).astype("float32")
VECTOR = RNG.uniform(0.5, 2, 4).astype("float32")
LAST = {"layout": "channels_last"}
BORDER = [(0, 0), (1, 1), (1, 0), (0, 0)]


def conv(x, **attrs):
    return ops.conv(x, W, filter_layout="channels_last", **LAST, **attrs)


def dilated(x):
    dealt = ops.space_to_batch(x, (2, 2), widths=[(2, 2), (2, 2)])
    return ops.batch_to_space(conv(dealt), (2, 2), widths=[(0, 1), (0, 0)])


def dense(x):
    return ops.reshape(ops.matmul(ops.reshape(x, (-1, 4)), W[:, 0, 0], transpose_b=True), x.shape) - VECTOR


def fetched_too(x):
    y = conv(x)
    return [y, y * VECTOR]


CASES = {
    "batch norm": (lambda x: ops.normalize(conv(x), VECTOR, -VECTOR, VECTOR, VECTOR, **LAST), "conv"),
    "scale of a fetched conv": (fetched_too, "conv multiply"),
    "scale along another axis": (lambda x: conv(x) * VECTOR[:, None], "conv multiply"),
    "constant minus conv": (lambda x: VECTOR - conv(x), "conv subtract"),
    "infinite scale": (lambda x: conv(x) * np.float32(np.inf), "conv multiply"),
    "zero padding": (lambda x: conv(ops.pad(x, widths=BORDER), pad="same", stride=2), "conv"),
    "other padding": (lambda x: conv(ops.pad(x, 1, widths=BORDER)), "pad conv"),
    "padding before max_pool": (lambda x: ops.max_pool(ops.pad(x, widths=BORDER), 3, **LAST), "pad max_pool"),
    "padded relu before max_pool": (
        lambda x: ops.max_pool(ops.pad(ops.relu(x), widths=BORDER), 3, stride=2, cover_all=False, **LAST),
        "relu max_pool",
    ),
    "padding before avg_pool": (
        lambda x: ops.avg_pool(ops.pad(x, widths=BORDER), 2, count_pad=False, **LAST),
        "avg_pool",
    ),
    "dilation": (dilated, "conv"),
    "swish": (lambda x: ops.sigmoid(x) * x, "swish"),
    "hard swish": (lambda x: x * ops.clip(x + 3, 0, 6) * (1 / 6), "hard_swish"),
    "nearly hard swish": (lambda x: x * ops.clip(x + 3, 0, 6) / 5, "add clip multiply divide"),
    "leaky relu as a maximum": (lambda x: ops.maximum(x * 0.2, x), "leaky_relu"),
    "maximum with a steep slope": (lambda x: ops.maximum(x * 2, x), "multiply maximum"),
    "leaky relu as a difference": (lambda x: ops.relu(x) - 0.2 * ops.relu(-x), "leaky_relu"),
    "prelu": (lambda x: ops.relu(x) + VECTOR * (x - abs(x)) * 0.5, "prelu"),
    "relu of a clip": (lambda x: ops.relu(ops.clip(x, 0, 1)), "clip"),
    "relu of a signed clip": (lambda x: ops.relu(ops.clip(x, -1, 1)), "clip relu"),
    "bias after a reshape": (lambda x: ops.relu(ops.reshape(conv(x), (2, 16, 4)) + VECTOR), "conv relu"),
    "vector along a new axis": (lambda x: ops.reshape(conv(x), (2, 8, 8)) + np.tile(VECTOR, 2), "conv add"),
    "prelu as a choice": (lambda x: ops.where(x > 0, x, VECTOR * x), "prelu"),
    "leaky relu as a choice": (lambda x: ops.where(x < 0, 0.3 * x, x), "leaky_relu"),
    "choice the wrong way round": (lambda x: ops.where(x < 0, x, 0.3 * x), "less multiply where"),
    "dense layer on a picture": (lambda x: dense(x) * VECTOR + x, "matmul subtract add"),
    "scale along the rows of a product": (lambda x: (x @ W[0, 0].T) * VECTOR.repeat(2)[:6, None], "matmul multiply"),
    "equal nodes": (lambda x: ops.exp(x) + ops.exp(ops.identity(x)), "exp add"),
    "transposes": (lambda x: ops.exp(ops.transpose(ops.transpose(x, (0, 3, 1, 2)), (0, 2, 3, 1))), "exp"),
    "reversal": (lambda x: x[:, ::-1], "slice"),
    "constants": (lambda x: x + ops.exp(x.graph.constant(VECTOR)) * 2, "add"),
}


def steps_and_results(outputs, feed, **options):
    session = og.Session(outputs[0].graph, outputs=outputs, **options)
    results = session.run({"x": feed})
    return re.findall(r'^  ([\w +]+) "', session.explain(), re.MULTILINE), results


@pytest.mark.parametrize("case", CASES)
def test_rule(case, rng):
    build, expected = CASES[case]
    feed = rng.normal(size=(2, 6, 6, 4)).astype("float32")
    built = build(og.Graph().input("x", feed.shape))
    outputs = built if isinstance(built, list) else [built]
    steps, results = steps_and_results(outputs, feed, device="reference")
    assert " ".join(steps) == expected
    if case != "infinite scale":
        assert all(np.isfinite(result).all() for result in results)
    for got, want in zip(results, steps_and_results(outputs, feed, device="reference", optimize=False)[1], strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4)


def test_channels_first_network_is_transposed_only_at_its_edge(rng):
    feed = rng.normal(size=(2, 4, 6, 6)).astype("float32")
    x = og.Graph().input("x", feed.shape)
    w = W.transpose(0, 3, 1, 2)
    a = ops.relu(ops.normalize_batch(ops.conv(x, w, pad=1), VECTOR, VECTOR).y)
    b = ops.concat([ops.conv(a, w, pad=1) + a * VECTOR[:, None, None], a[:, :2]], 1)
    outputs = [ops.reduce_mean(ops.max_pool(b, 2), (2, 3))]
    steps, (got,) = steps_and_results(outputs, feed)
    assert steps.count("transpose") == 1
    np.testing.assert_allclose(got, steps_and_results(outputs, feed, device="reference")[1][0], rtol=1e-4)


def test_a_product_of_no_columns_takes_any_number_of_rows():
    y = ops.reshape(og.Graph().input("x", (3, 4)) @ np.ones((4, 0), "float32"), (5, 0))
    assert steps_and_results([y], np.ones((3, 4), "float32"))[1][0].shape == (5, 0)


def test_folding_does_not_blow_up():
    graph = og.Graph()
    doubled = graph.constant([1.0])
    for _ in range(28):
        doubled = ops.concat([doubled, doubled])
    session = og.Session(graph, outputs=[doubled], device="reference")
    assert session.explain().count("concat") >= 5


@pytest.mark.parametrize("shape", [(1, 1, 2, 4), (1, 2, 2, 2)])
def test_a_gradient_does_not_pool_again(device, shape):
    graph, array = og.Graph(), np.float32([1, 5, 2, 0, 3, 4, 8, 7]).reshape(shape)
    x = graph.input("x", shape)
    y = ops.max_pool(ops.conv(x, np.eye(shape[1], dtype="float32")[..., None, None]), 2)
    session = og.Session(graph, outputs=[y, *og.gradients(y, x, upstream=y)], device=device)
    maxima, slope = session.run({x: array})
    assert maxima.ravel().tolist() == [5, 8] and slope.ravel().tolist() == [0, 5, 0, 0, 0, 0, 8, 0]
    assert re.findall(r"^  (max_pool\w*) ", session.explain(), re.MULTILINE) == [
        "max_pool_with_indexes",
        "max_pool_grad",
    ]


@pytest.mark.parametrize(
    ("build", "expected"),
    [(lambda x: x + (x - x) * 0, [np.nan, -2, 3]), (lambda x: ops.maximum(x, ops.relu(x)), [0, 0, 3])],
)
def test_what_does_not_leak_is_no_leaky_relu(device, build, expected):
    graph = og.Graph()
    session = og.Session(graph, outputs=[build(graph.input("x", (3,)))], device=device)
    np.testing.assert_array_equal(session.run({"x": [-np.inf, -2, 3]})[0], expected)


@pytest.mark.parametrize(("inner", "outer", "is_dropped"), [(0, 0, True), (1, 0, False), (0, 1, False), (1, 1, False)])
def test_rows_are_gathered_without_unique(inner, outer, is_dropped):
    graph, table, ids = og.Graph(), W[:, :, 0, 0], np.array([2, 0, 2, 1, 0])
    entries, indexes, _ = ops.unique(graph.input("ids", ("N",), "int64"))
    graph.outputs = [ops.relu(ops.gather(ops.gather(table, entries, inner), ops.cast(indexes, "int32"), outer))]
    session = og.Session(graph)
    expected = table.take([2, 0, 1], inner).take([0, 1, 0, 2, 1], outer)
    np.testing.assert_array_equal(session.run({"ids": ids})[0], np.maximum(expected, 0))
    assert ("unique" not in session.explain()) == is_dropped
    assert session.explain().count("[numpy") == (not is_dropped)
