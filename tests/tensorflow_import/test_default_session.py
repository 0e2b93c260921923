"""Results that Grappler decides. The expected values are those of TensorFlow 2.21's default session."""

import numpy as np
import pytest

import opgraph as og
from graphdefs import GraphDef, run_op

LOGITS = np.array([[20, 30, 200, 25]], "float32")
LOG_PROBABILITIES = LOGITS - 200


def chain(x, *steps):
    """Return a graph of "x" and the steps, each an op or an op with more inputs, and then "y"."""
    g = GraphDef()
    last = g.placeholder("x", x.shape)
    for step in steps:
        op, *more = [step] if isinstance(step, str) else step
        last = g.node(op, last, *more, name=op if op not in last else f"{op}_again")
    g.node("Identity", last, name="y")
    return g.load()


def floats(*numbers):
    return np.array(numbers, "float32")


@pytest.mark.parametrize("options", [{}, {"optimize": False}, {"exact": True}, {"device": "reference"}], ids=str)
@pytest.mark.parametrize(
    ("x", "steps", "expected"),
    [
        (LOGITS, ["Softmax", "Identity", "Log"], LOG_PROBABILITIES),
        (LOGITS, ["Softmax", ("Reshape", [4]), "Log"], LOG_PROBABILITIES[0]),
        (LOGITS, ["Sigmoid", ("ArgMax", 1)], [2]),
        (LOGITS, ["Tanh", "Neg", ("ArgMin", 1)], [2]),
        (floats(-1, 4), ["Sqrt", ("Max", 0)], 2),
        (floats(-1, 4), ["Rsqrt", ("Min", 0)], 0.5),
        (floats(1e-10), [("AddV2", 1.0), "Log"], [1e-10]),
        (floats(1e-10), ["Exp", ("Sub", 1.0)], [1e-10]),
        (floats(1), [("AddV2", 1e8), ("Sub", 1e8)], [1]),
        (floats(41), [("RealDiv", 41.0), "Floor"], [0]),
        (floats(-np.inf), [("Pow", 0.5)], [np.nan]),
        (floats(np.nan, 2), [("Less", 1.0), "LogicalNot"], [False, True]),
    ],
    ids=lambda given: " ".join(map(str, given)) if isinstance(given, list) else "",
)
def test_rewrites(x, steps, expected, options):
    (y,) = og.Session(chain(x, *steps), ["x"], ["y"], **options).run({"x": x})
    np.testing.assert_allclose(y, expected, rtol=1e-6)


def test_a_function_that_is_fetched_too_still_makes_ties():
    session = og.Session(chain(LOGITS, "Sigmoid", ("ArgMax", 1)), ["x"], ["y", "Sigmoid"], device="reference")
    assert session.run({"x": LOGITS})[0] == [0]


def test_a_fed_tensor_is_not_passed_over():
    session = og.Session(chain(LOGITS, "Softmax", "Log"), ["Softmax"], ["y"])
    np.testing.assert_allclose(session.run({"Softmax": LOGITS})[0], np.log(LOGITS), rtol=1e-6)


def test_rewrites_outlast_saving_and_copying(tmp_path):
    chain(LOGITS, "Softmax", "Log").save(tmp_path / "graph.opg")
    graph = og.training.freeze(og.load(tmp_path / "graph.opg"), {})
    np.testing.assert_allclose(og.Session(graph).run({"x": LOGITS})[0], LOG_PROBABILITIES)


def test_gradients_of_a_confident_cross_entropy():
    graph = chain(LOGITS, "Softmax", "Identity", "Log")
    (dx,) = og.gradients(-graph["y"][0, 0], [graph["x"]])
    np.testing.assert_allclose(og.Session(graph, ["x"], [dx]).run({"x": LOGITS})[0], [[-1, 0, 1, 0]], atol=1e-30)


def test_the_probabilities_have_a_gradient_of_their_own():
    graph, x = chain(LOGITS, "Softmax", "Log"), np.zeros_like(LOGITS)
    (dp,) = og.gradients(graph["y"][0, 0], [graph["Softmax"]])
    np.testing.assert_allclose(og.Session(graph, ["x"], [dp]).run({"x": x})[0], [[4, 0, 0, 0]])


@pytest.mark.parametrize("device", ["reference", "cpu"])
@pytest.mark.parametrize("target", ["uint8", "int8", "uint16", "int16"])
def test_a_cast_to_few_bits_clamps(target, device):
    x, bounds = floats(-70000, 70000, 100.7, np.nan), np.iinfo(target)
    y = run_op("Cast", x, SrcT=x.dtype, DstT=np.dtype(target), device=device)
    assert y.tolist() == [bounds.min, bounds.max, 100, bounds.min]


@pytest.mark.parametrize("device", ["reference", "cpu"])
@pytest.mark.parametrize("channels", [1, 3, 5])
def test_a_white_picture_stays_white_in_a_linear_resize(channels, device):
    x = np.full((2, 13, 17, channels), 255, "float32")
    assert (run_op("ResizeBilinear", x, [29, 11], half_pixel_centers=True, device=device) == 255).all()


@pytest.mark.parametrize("op", ["ResizeBilinear", "ResizeBicubic"])
def test_both_devices_round_a_resize_alike(op):
    x = np.random.default_rng(0).integers(0, 256, (2, 13, 17, 3)).astype("float32")
    cpu, reference = (run_op(op, x, [29, 11], half_pixel_centers=True, device=name) for name in ("cpu", "reference"))
    np.testing.assert_array_equal(cpu, reference)
