"""The reference windows take memory for their results, and none for their padding."""

import numpy as np
import pytest

import opgraph as og

FAR = 10**6


def test_a_window_may_reach_far_into_the_padding():
    x, w = np.float32([[[[1, 2], [3, 4]]]]), np.arange(9, dtype="float32").reshape(1, 1, 3, 3)
    with og.eager(device="reference"):
        assert og.ops.conv(x, w, dilation=FAR, pad=FAR).tolist() == (4 * x).tolist()
        assert og.ops.deconv(x, w, dilation=FAR, pad=FAR).tolist() == (4 * x).tolist()


@pytest.mark.parametrize(("count_pad", "last"), [(True, 2.5), (False, 5)])
def test_an_average_can_cover_all_as_a_maximum_does(count_pad, last):
    x = np.float32([[[1, 2, 3, 4, 5]]])
    assert og.ops.avg_pool(x, 2, cover_all=True, count_pad=count_pad).tolist() == [[[1.5, 3.5, last]]]
    graph = og.Graph()
    inner = graph.input("x", (1, 1, 3))
    og.ops.avg_pool(og.ops.pad(inner, widths=[0, 0, (1, 1)]), 2, cover_all=True, count_pad=count_pad, pad=[(0, 2)])
    folded, plain = (og.Session(graph, optimize=each).run({"x": x[..., :3]})[0].tolist() for each in (True, False))
    assert folded == plain == [[[0.5, 2.5, 0, 0]]]
