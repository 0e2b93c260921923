"""What TensorFlow's plain CPU kernels cannot vouch for: fused forms, grouped and dilated gradients, and refusals."""

import math

import numpy as np
import pytest

import opgraph as og
from graphdefs import GraphDef, run_op

SAME = {"strides": [1, 1, 1, 1], "padding": "SAME"}


def arrays(*shapes):
    random = np.random.default_rng(0)
    return [random.normal(size=shape).astype("float32") for shape in shapes]


@pytest.mark.parametrize(
    ("op", "w_shape"),
    [("Conv2D", (3, 2, 2, 6)), ("DepthwiseConv2dNative", (3, 2, 4, 2))],
)
def test_grouped_and_dilated_gradient_ops_are_adjoints(op, w_shape):
    attrs = {"strides": [1, 2, 2, 1], "dilations": [1, 2, 3, 1], "padding": "SAME"}
    x, w = arrays((2, 7, 8, 4), w_shape)
    y = run_op(op, x, w, **attrs)
    (dy,) = arrays(y.shape)
    dx = run_op(f"{op}BackpropInput", x.shape, w, dy, **attrs)
    dw = run_op(f"{op}BackpropFilter", x, w.shape, dy, **attrs)
    assert [np.vdot(dx, x), np.vdot(dw, w)] == pytest.approx([np.vdot(dy, y)] * 2, rel=1e-4)


@pytest.mark.parametrize(
    ("step", "function"),
    [
        ("GeluExact", lambda y: y * (1 + np.vectorize(math.erf)(y / 2**0.5)) / 2),
        ("GeluApproximate", lambda y: y * (1 + np.tanh((2 / np.pi) ** 0.5 * (y + 0.044715 * y**3))) / 2),
        ("_FusedHardSwish", lambda y: y * np.clip(y + 3, 0, 6) / 6),
        ("_MklSwish", lambda y: y / (1 + np.exp(-y))),
        ("_MklFusedMish", lambda y: y * np.tanh(np.log1p(np.exp(y)))),
    ],
)
def test_fused_activations(step, function):
    a, b, bias = arrays((5, 3), (3, 4), 4)
    result = run_op("_FusedMatMul", a, b, bias, fused_ops=["BiasAdd", step], num_args=1)
    np.testing.assert_allclose(result, function(a @ b + bias), atol=1e-5)


@pytest.mark.parametrize(("op", "rank"), [("Conv2D", 2), ("Conv3D", 3), ("DepthwiseConv2dNative", 2)])
def test_a_fused_residual_sum_comes_before_the_activation(op, rank):
    attrs = {"strides": [1] * (rank + 2), "padding": "SAME"}
    x, w = arrays((1, *[4] * rank, 2), (*[3] * rank, 2, 2))
    y = run_op(op, x, w, **attrs)
    bias, residual = arrays(y.shape[-1], y.shape)
    result = run_op(f"_Fused{op}", x, w, bias, residual, fused_ops=["BiasAdd", "Add", "Relu"], num_args=2, **attrs)
    np.testing.assert_allclose(result, np.maximum(y + bias + residual, 0), atol=1e-5)


def test_fused_batch_norm_adds_its_side_input_and_activates():
    x, side, gamma, beta, mean = arrays((2, 3, 3, 2), (2, 3, 3, 2), 2, 2, 2)
    attrs = {"is_training": False, "epsilon": 0.5, "num_side_inputs": 1, "activation_mode": "Relu"}
    result = run_op("_FusedBatchNormEx", x, gamma, beta, mean, [3.5, 3.5], side, **attrs)
    np.testing.assert_allclose(result, np.maximum((x - mean) / 2 * gamma + beta + side, 0), atol=1e-6)


@pytest.mark.parametrize("with_batch", [False, True])
def test_second_order_pooling_reads_the_recorded_winners(with_batch):
    x, ddx = arrays((2, 5, 4, 3), (2, 5, 4, 3))
    window = SAME | {"ksize": [1, 2, 3, 1]}
    y, positions = run_op("MaxPoolWithArgmax", x, outputs=2, include_batch_in_index=with_batch, **window)
    result = run_op("MaxPoolGradGradWithArgmax", x, ddx, positions, include_batch_in_index=with_batch, **window)
    np.testing.assert_array_equal(result, run_op("MaxPoolGradGrad", x, y, ddx, **window))


def test_gradients_pass_straight_through_fake_quantisation():
    graph_def = GraphDef()
    names = [graph_def.placeholder(name, shape) for name, shape in (("x", (5,)), ("low", ()), ("high", ()))]
    graph_def.node("FakeQuantWithMinMaxVars", *names, name="y", num_bits=4)
    graph = graph_def.load()
    found = og.gradients(graph["y"], names, upstream=[1, 2, 4, 8, 16])
    feeds = {"x": np.float32([-3, -0.3, 0.77, 2.5, 9]), "low": np.float32(-1), "high": np.float32(2)}
    dx, dlow, dhigh = og.Session(graph, names, found, device="reference").run(feeds)
    assert (dx.tolist(), dlow, dhigh) == ([0, 2, 4, 0, 0], 1, 24)


@pytest.mark.parametrize(
    ("op", "count", "attrs", "cause"),
    [
        ("Conv2D", 2, SAME | {"strides": [2, 1, 1, 1]}, "cannot span the batch or the channels"),
        ("Conv2D", 2, SAME | {"strides": [1, 1]}, "not for 4 axes"),
        ("Conv2D", 2, SAME | {"data_format": "NCHW_VECT_C"}, "NCHW_VECT_C"),
        ("Conv2D", 2, SAME | {"padding": "FULL"}, "padding is 'FULL'"),
        ("Conv2D", 2, SAME | {"explicit_paddings": [0, 0, 1, 1, 1, 1, 0, 0]}, "explicit_paddings"),
        ("_FusedConv2D", 2, SAME | {"fused_ops": ["Cosine"]}, "Cosine"),
        ("_FusedConv2D", 2, SAME | {"fused_ops": ["BiasAdd"]}, "takes 1 further inputs, not 0"),
        ("_FusedConv2D", 2, SAME | {"filter_format": "OIHW"}, "filter_format"),
        ("AvgPool", 1, SAME | {"ksize": [1, 1, 1, 2]}, "cannot span the batch or the channels"),
        ("ResizeBilinear", 2, {"align_corners": True, "half_pixel_centers": True}, "exclude each other"),
        ("FakeQuantWithMinMaxArgs", 1, {"num_bits": 17}, "num_bits is 17"),
        ("FakeQuantWithMinMaxArgs", 1, {"min": 7.0}, "not below max"),
    ],
)
def test_an_attribute_that_is_not_implemented_is_refused(op, count, attrs, cause):
    with pytest.raises(og.Error, match=cause):
        run_op(op, *arrays(*[(2, 2, 2, 2)] * count), **attrs)
