"""What no vector covers. tools/record_pytorch.py wrote pytorch.npz."""

from pathlib import Path

import numpy as np
import pytest

import opgraph as og
from opgraph import ops

TORCH = dict(np.load(Path(__file__).with_name("pytorch.npz")))
ORDERS = {"NCHW": (0, 1, 2, 3), "NHWC": (0, 2, 3, 1)}


@pytest.fixture(autouse=True)
def on_device(device):
    with og.eager(device=device):
        yield


def recorded(names, order="NCHW"):
    return [array.transpose(ORDERS[order]) if array.ndim == 4 else array for array in map(TORCH.get, names.split())]


def check(results, expected):
    for got, want in zip(results, expected, strict=True):
        np.testing.assert_allclose(got, np.asarray(want, "float32"), rtol=1e-5, atol=2e-6, strict=True)


@pytest.mark.parametrize("order", ORDERS)
def test_libnd4j(order):
    inputs, attrs = recorded("x scale bias mean var", order), {"data_format": order}
    check(ops.fused_batch_norm(*inputs, **attrs), recorded("y saved_mean unbiased", order))
    check(ops.fused_batch_norm(*inputs, **attrs, is_training=False), [*recorded("fixed_y", order), [0] * 3, [0] * 3])


def test_libnd4j_takes_integers_and_raises_a_small_epsilon():
    x = np.array([2, 4], "int32").reshape(2, 1, 1, 1)
    y = ops.fused_batch_norm(x, [1.0], [0.0], [0.0], [0.0], is_training=False, epsilon=0).y
    check([y], [x / np.sqrt(1.001e-5)])


@pytest.mark.parametrize("order", ORDERS)
def test_caffe2_cpu(order):
    attrs = {"order": order, "engine": "cpu", "epsilon": 1e-3}
    inputs = recorded("x scale bias mean var", order)
    check(ops.SpatialBN(*inputs, momentum=0.75, **attrs), recorded("y new_mean new_var saved_mean inv_std", order))
    check(ops.SpatialBN(*inputs, is_test=True, **attrs), recorded("fixed_y mean var mean var", order))
    check(ops.SpatialBN(inputs[0][:0], *inputs[1:], **attrs)[1:], [*inputs[3:], [0] * 3, [0] * 3])
    gradients = ops.SpatialBNGradient(*recorded("x scale dy saved_mean inv_std", order), **attrs)
    check(gradients, recorded("dx dscale dbias", order))


def test_singa():
    inputs = recorded("x scale bias mean var")
    check(ops.cudnn_batch_norm(*inputs, factor=0.25, epsilon=1e-3), recorded("y new_mean new_var saved_mean inv_std"))
    check(ops.cudnn_batch_norm(*inputs, is_training=False, epsilon=1e-3)[:3], recorded("fixed_y mean var"))
    check(ops.cudnn_batch_norm_grad(*recorded("x dy scale saved_mean inv_std")), recorded("dx dscale dbias"))


def test_one_channel_of_four_samples():
    x, one, zero = np.float32([[1], [2], [3], [6]]), np.float32([1]), np.float32([0])
    inputs, y = (x, one, zero, zero, one), [[-1.0690434], [-0.5345217], [0], [1.6035651]]
    check(ops.SpatialBN(*inputs), [y, [0.3], [1.25], [3], [3.5]])
    check(ops.SpatialBN(*inputs, engine="cpu"), [y, [0.3], [1.3666667], [3], [0.5345217]])
    check(ops.cudnn_batch_norm(*inputs), [y, [2.7], [4.3], [3], [0.5345217]])
    check(ops.batch_norm(x, one, zero, epsilon=1e-5), [y, [0.3], [1.3666667]])
    gradients = ops.cudnn_batch_norm_grad(x, np.eye(4, 1, dtype="float32"), one, [3.0], [0.5345217])
    check(gradients, [[[0.2481712], [-0.2099904], [-0.1336304], [0.0954496]], [-1.0690434], [1]])


def test_a_mean_of_ten_thousand_deviations(rng):
    x = (1e4 + rng.standard_normal((16, 20, 20, 3))).astype("float32")
    y, _, variance = ops.fused_batch_norm(x, [1.0] * 3, [0.0] * 3)
    exact = x.astype("float64").reshape(-1, 3)
    np.testing.assert_allclose(variance, exact.var(0, ddof=1), rtol=1e-5)
    # A float32 mean near 10,000 is rounded by up to 0.0005.
    np.testing.assert_allclose(y.reshape(-1, 3), (exact - exact.mean(0)) / np.sqrt(exact.var(0) + 1e-3), atol=1e-3)


def test_one_sample_warns_in_eager_calls_and_in_graphs(device):
    x, ones, graph = np.ones((1, 7), "float32"), np.ones(7, "float32"), og.Graph()
    with pytest.warns(UserWarning, match="one sample"):
        ops.batch_norm(x, ones, ones, name="alone")
    with pytest.warns(UserWarning, match='batch_norm "alone"') as again:
        ops.batch_norm(x, ones, ones, name="alone")
    assert [warning.filename for warning in again] == [__file__]
    y = ops.batch_norm(graph.input("x", ("N", 7)), ones, ones).y
    with pytest.warns(UserWarning, match="one sample"):
        og.Session(graph, outputs=[y], device=device).run({"x": x})
