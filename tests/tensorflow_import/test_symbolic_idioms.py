"""Sizes stay symbolic through the arithmetic on shapes that TensorFlow's front ends write."""

import numpy as np
import pytest

from graphdefs import GraphDef


def _size(g, x, axis):
    return g.node("StridedSlice", g.node("Shape", x), [axis], [axis + 1], [1], shrink_axis_mask=1)


def _tensordot_reshape(g, x):
    free = g.node("Prod", g.node("GatherV2", g.node("Shape", x), [0, 1], 0), [0])
    return g.node("Reshape", x, g.node("Pack", free, 6))


def _half_the_channels(g, x):
    return g.node("Split", -1, x, num_split=2)


IDIOMS = {
    "flatten": (lambda g, x: g.node("Reshape", x, g.node("Pack", _size(g, x, 0), -1)), lambda n: (n, 24)),
    "tensordot": (_tensordot_reshape, lambda n: (4 * n, 6)),
    "zero state": (lambda g, x: g.node("Fill", g.node("Pack", _size(g, x, 0), 7), 0.0), lambda n: (n, 7)),
    "range": (lambda g, x: g.node("Range", 0, _size(g, x, 0), 1), lambda n: (n,)),
    "strided range": (lambda g, x: g.node("Range", 0, g.node("Size", x), 3), lambda n: (8 * n,)),
    "slice to the end": (lambda g, x: g.node("Slice", x, [0, 1, 2], [-1, -1, 3]), lambda n: (n, 3, 3)),
    "split": (_half_the_channels, lambda n: (n, 4, 3)),
    "tile": (lambda g, x: g.node("Tile", [[1.0]], g.node("Pack", _size(g, x, 0), 2)), lambda n: (n, 2)),
    "zeros like": (lambda g, x: g.node("ZerosLike", x), lambda n: (n, 4, 6)),
    "all axes": (lambda g, x: g.node("Sum", x, g.node("Range", 1, g.node("Rank", x), 1)), lambda n: (n,)),
    "reversed shape": (
        lambda g, x: g.node("Fill", g.node("ReverseV2", g.node("Shape", x), [0]), 1),
        lambda n: (6, 4, n),
    ),
    "broadcast": (
        lambda g, x: g.node("Fill", g.node("BroadcastArgs", g.node("Shape", x), [2, 1, 1, 1]), 1),
        lambda n: (2, n, 4, 6),
    ),
    "noise": (lambda g, x: g.node("RandomUniform", g.node("Shape", x), dtype=np.float32), lambda n: (n, 4, 6)),
    "diagonal": (lambda g, x: g.node("MatrixDiagPartV3", x, [-1, 1], 0.0), lambda n: (n, 3, 4)),
    "einsum": (lambda g, x: g.node("Einsum", x, x, equation="bij,bkj->bik"), lambda n: (n, 4, 4)),
}


@pytest.mark.parametrize("idiom", IDIOMS)
def test_batch_size_survives(idiom):
    build, shape = IDIOMS[idiom]
    g = GraphDef()
    y = build(g, g.placeholder("x", (None, 4, 6)))
    graph = g.load()
    assert graph[y].shape == shape(graph["x"].shape[0])
    assert g.run([y], {"x": np.ones((5, 4, 6), "float32")})[0].shape == shape(5)
