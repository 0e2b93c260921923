"""What the comparison with TensorFlow cannot draw: ops that it no longer runs, refusals, and very large results."""

import numpy as np
import pytest

import opgraph as og
from graphdefs import GraphDef, Shape, run_op

HUGE = 2**31 - 1


def test_top_k_with_an_attribute():
    values, indexes = run_op("TopK", np.array([1, 5, 3, 5], "float32"), k=3, outputs=2)
    assert (values.tolist(), indexes.tolist(), indexes.dtype) == ([5, 5, 3], [1, 3, 2], "int32")


def test_ops_that_tensorflow_rewrites_before_a_run():
    a, b = np.array([[1, 2]], "float32"), np.array([[3, 5]], "float32")
    assert run_op("AccumulateNV2", a, b, a, shape=Shape((1, 2))).tolist() == [[5, 9]]
    assert run_op("ParallelConcat", a, b, shape=Shape((2, 2))).tolist() == [[1, 2], [3, 5]]


def test_round_keeps_integers():
    assert run_op("Round", np.array([8, -3], "int32")).tolist() == [8, -3]


def test_shapes_that_clash_may_be_unequal():
    a, b = np.zeros(2, "float32"), np.zeros(3, "float32")
    assert run_op("Equal", a, b, incompatible_shape_error=False).tolist() is False
    assert run_op("NotEqual", a, b, incompatible_shape_error=False).tolist() is True
    with pytest.raises(og.Error, match="shapes_broadcast"):
        run_op("Equal", a, b)


def test_split_into_more_parts_than_a_shape_has_sizes():
    parts = run_op("SplitV", np.arange(100), [1] * 69 + [-1], 0, num_split=70, outputs=70)
    assert [part.tolist() for part in parts] == [*([n] for n in range(69)), list(range(69, 100))]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "reason"),
    [
        ("GatherNd", ([1.0], [[0]]), {"bad_indices_policy": "IGNORE"}, "bad_indices_policy='IGNORE'"),
        ("MatrixDiagPartV3", ([[1.0]], 0, 0.0), {"align": "MIDDLE"}, "align='MIDDLE'"),
        ("MirrorPad", ([1.0], [[0, 0]]), {"mode": "WRAP"}, "mode"),
        ("Bucketize", ([1.0],), {"boundaries": [2.0, 1.0]}, "not sorted"),
        ("StatelessRandomUniformV2", ([1], np.zeros(1, "uint64"), np.zeros(2, "uint64"), 2), {}, "not Philox"),
    ],
)
def test_what_is_not_implemented_is_refused(op, inputs, attrs, reason):
    with pytest.raises(og.Error, match=reason):
        run_op(op, *inputs, **attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("Range", (0.0, np.array(1e15, "float32"), 1.0), {}),
        ("LinSpace", (0.0, 1.0, np.array(HUGE, "int32")), {}),
        ("RaggedRange", (np.zeros(4, "int32"), HUGE, 1), {}),
        ("Fill", (np.array([HUGE, HUGE], "int32"), 0.0), {}),
        ("Tile", ([[1.0]], [HUGE, 8]), {}),
        ("Pad", ([[1.0]], [[HUGE, 0], [8, 0]]), {}),
        ("OneHot", (np.zeros(64, "int32"), HUGE, 1.0, 0.0), {}),
        ("ScatterNd", ([[0, 0]], [1.0], [HUGE, 8]), {}),
        ("SparseToDense", ([[0, 0]], np.array([HUGE, 8], "int32"), 1.0, 0.0), {}),
        ("SegmentSum", (np.ones((1, 8), "float32"), np.array([HUGE - 1], "int32")), {}),
        ("UnsortedSegmentMax", (np.ones((1, 8), "float32"), [0], HUGE), {}),
        ("DynamicStitch", (np.array([HUGE - 1], "int32"), np.ones((1, 8), "float32")), {}),
        ("Bincount", ([0], HUGE, np.ones(0)), {}),
        ("HistogramFixedWidth", ([0.0], [0.0, 1.0], HUGE), {}),
        ("MatrixDiagV3", ([1.0], 0, HUGE, 1, 0.0), {}),
        ("RandomStandardNormal", ([HUGE],), {"dtype": np.float32}),
        ("StatelessRandomUniform", ([HUGE], [1, 2]), {}),
        ("Multinomial", ([[0.0]], HUGE), {}),
    ],
)
def test_a_small_graph_cannot_take_the_memory(op, inputs, attrs):
    g = GraphDef()
    feeds = {g.placeholder(f"x{at}", x.shape, x.dtype): x for at, x in enumerate(inputs) if isinstance(x, np.ndarray)}
    y = g.node(op, *(f"x{at}" if f"x{at}" in feeds else x for at, x in enumerate(inputs)), **attrs)
    with pytest.raises(og.Error, match="tensor_bytes"):
        g.run([f"{y}:{int(op == 'RaggedRange')}"], feeds, limits=og.Limits(tensor_bytes=1 << 20))


@pytest.mark.parametrize(
    ("op", "inputs", "count"),
    [
        ("Unpack", [[1.0]], "num"),
        ("Split", [0, [1.0]], "num_split"),
        ("DynamicPartition", [[1.0], [0]], "num_partitions"),
    ],
)
def test_outputs_count_as_nodes(op, inputs, count):
    g = GraphDef()
    g.node(op, *inputs, **{count: 1000})
    with pytest.raises(og.Error, match="nodes="):
        g.load(limits=og.Limits(nodes=100))
