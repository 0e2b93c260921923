"""What resize does beyond TensorFlow's ops, which tests/tensorflow_oracle compares."""

import numpy as np
import pytest

import opgraph as og


def test_integers_are_rounded_and_held_in_range():
    edge = np.uint8([0, 0, 255, 255]).reshape(1, 1, 1, 4)
    exact = og.ops.resize(edge.astype("float32"), (1, 9), method="cubic")
    assert exact.min() < -1
    assert exact.max() > 256
    np.testing.assert_array_equal(og.ops.resize(edge, (1, 9), method="cubic"), np.rint(exact).clip(0, 255))


def test_scale_and_shift_refuse_a_gradient():
    graph = og.Graph()
    x, scale = graph.input("x", (1, 1, 4, 4)), graph.input("scale", (2,))
    y = og.ops.reduce_sum(og.ops.scale_and_translate(x, scale, [0, 0], (2, 2)))
    with pytest.raises(og.Error, match="no gradient for its scale and shift"):
        og.gradients(y, [scale])


@pytest.mark.parametrize("picture", [-1, 2, 2**62])
def test_a_box_on_a_missing_picture_is_refused(picture):
    with pytest.raises(og.Error):
        og.ops.crop_and_resize(np.ones((2, 1, 4, 4), "float32"), [[0, 0, 1, 1]], [picture], (2, 2))
