"""The reference windows take memory for their results, and none for their padding."""

import numpy as np

import opgraph as og

FAR = 10**6


def test_a_window_may_reach_far_into_the_padding():
    x, w = np.float32([[[[1, 2], [3, 4]]]]), np.arange(9, dtype="float32").reshape(1, 1, 3, 3)
    with og.eager(device="reference"):
        assert og.ops.conv(x, w, dilation=FAR, pad=FAR).tolist() == (4 * x).tolist()
        assert og.ops.deconv(x, w, dilation=FAR, pad=FAR).tolist() == (4 * x).tolist()
