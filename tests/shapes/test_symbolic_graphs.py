"""Sizes stay symbolic and readable through a graph."""

import numpy as np

import opgraph as og


def test_resnet_halves_its_picture_five_times():
    def layer(x, size, **attrs):
        w = np.ones((3, size, size, 3), "float32")
        return og.ops.conv(x, w, layout="channels_last", filter_layout="channels_last", **attrs)

    def padded(x, width):
        return og.ops.pad(x, widths=[0, width, width, 0])

    x = layer(padded(og.Graph().input("x", ("B", "H", "W", 3)), 3), 7, stride=2)
    x = og.ops.max_pool(padded(x, 1), 3, stride=2, cover_all=False, layout="channels_last")
    for _ in range(3):
        x = layer(x, 1, stride=2) + layer(layer(x, 1, stride=2), 3, pad="same")
    assert list(map(str, x.shape)) == ["B", "(H + 31) // 32", "(W + 31) // 32", "3"]


def test_an_unknown_index_into_an_empty_axis_waits_for_the_run():
    graph = og.Graph()
    assert graph.input("x", (0, 3))[graph.input("i", (), "int32")].shape == (3,)


def test_a_repeated_call_shares_no_symbol_that_it_should_not():
    first, second = (og.Graph().input("x", ("N", 3)) for _ in range(2))
    count, _ = (og.ops.relu(x).shape[0] for x in (first, second))
    assert og.ops.broadcast_to(1.0, [count]).graph is first.graph
    assert og.ops.nonzero(first).shape[0] != og.ops.nonzero(first).shape[0]
