"""A small graph with everything that a saved file must keep, and what it computes, worked out with NumPy."""

import ml_dtypes
import numpy as np

import opgraph as og
from opgraph import ops
from opgraph.registry.table import find_op
from opgraph.shape_inference.tensor_type import TensorType

W = np.arange(6, dtype="float32").reshape(3, 2) / 4
HALVES = np.array([0.5, -1.25], ml_dtypes.bfloat16)
WORDS = np.array([[b"", b"caf\xc3\xa9"], [b"\xff\0", b"two words"]], object)
X = np.array([[1, -2, 0], [0, 3, 4]], "float32")
FEEDS = {"x": X, "more": np.ones((4, 1, 1, 5), "float32"), "flag": np.array(True)}
OUTPUTS = ["product", "flat", "branch", "grown", "checked", "words", "halves", "filled", "clipped", "pooled", "listed"]


def build():
    graph = og.Graph()
    x = graph.input("x", ("N", 3))
    more = graph.input("more", (None, 1, 1, "W"))
    flag = graph.input("flag", (), "bool")
    product = ops.matmul(x, graph.parameter("w", W), name="product")
    graph.parameter("steps", np.array(7, "int64"), trainable=False)
    ops.reshape(x, (3 * x.shape[0],), name="flat")  # an attribute that is a Value
    pooled = ops.max_pool(more, (1, 2), stride=(1, 2), pad="same", name="pooled")
    graph.input("like_pooled", pooled.shape)

    def nested():
        return og.cond(ops.reduce_sum(x) > 0, lambda: product * 2, lambda: product)

    og.cond(flag, nested, lambda: -product, name="branch")
    found = ops.nonzero(ops.not_equal(x, 0))  # a size that depends on data enters a loop, in which another grows
    _, kept, rows = og.while_loop(
        lambda i, *_: i < 2, lambda i, f, r: (i + 1, f + 1, ops.concat([r, x], 0)), [0, found, x]
    )
    ops.identity(rows, name="grown")
    ops.identity(kept, name="kept")

    (passed,) = graph.add(find_op("check"), [ops.reduce_max(x) < 100], {"message": "x is too large"})
    graph.add(find_op("identity"), [x], {}, "checked", control=[passed.node])
    graph.constant(WORDS, name="words")
    ops.cast(graph.constant(HALVES), "float32", name="halves")
    graph.constant(np.broadcast_to(np.float32(1.5), (200, 300)), name="filled")
    graph.constant(np.zeros((0, 2), "uint16"), name="empty")
    ops.clip(x, low=0, high=float("inf"), name="clipped")
    graph.pinned[graph.constant([1, 0], name="order")] = "a transpose"

    row = graph.constant([3], "int32")
    items = graph.apply("list_new", [graph.constant(2, "int32"), row], {"dtype": "float32", "growable": False})
    items = graph.apply("list_set", [items, graph.constant(1, "int32"), x[0]], {"grow": False})
    ops.identity(graph.apply("list_get", [items, row, graph.constant(1, "int32")]), name="listed")

    attrs = {"source_op": "Mystery", "reason": "unknown op", "types": [TensorType(np.dtype("float32"), None)]}
    (mystery,) = graph.add(find_op("untranslated"), [x], attrs, "mystery")
    ops.relu(mystery, name="after_mystery")
    graph.outputs = OUTPUTS
    return graph


def assert_computes_everything(session):
    results = dict(zip(OUTPUTS, session.run(FEEDS), strict=True))
    wanted = {
        "product": X @ W,
        "flat": X.ravel(),
        "branch": 2 * X @ W,
        "grown": np.tile(X, (3, 1)),
        "checked": X,
        "words": WORDS,
        "halves": np.array([0.5, -1.25], "float32"),
        "filled": np.full((200, 300), 1.5, "float32"),
        "clipped": np.maximum(X, 0),
        "pooled": np.ones((4, 1, 1, 3), "float32"),
        "listed": X[0],
    }
    for name, array in wanted.items():
        np.testing.assert_array_equal(results[name], array, err_msg=name, strict=True)
    np.testing.assert_array_equal(session.run(FEEDS | {"flag": False})[2], -X @ W)
