"""Complex numbers are built and taken apart, and all other work is on their parts."""

import numpy as np

import opgraph as og
from graphdefs import GraphDef
from opgraph.importers.tensorflow import graphdef_pb2 as pb

COMPLEX64, FLOAT32 = np.dtype("complex64"), np.dtype("float32")


def filtered_spectrum():
    g = GraphDef()
    listed = pb.Tensor(dtype=pb.DT_COMPLEX64, tensor_shape={"dim": [{"size": 3}]}, scomplex_val=[1, 2, 0, -1])
    spectrum = g.node("Identity", g.node("RFFT", g.placeholder("x", (None, 4)), [4]), name="spectrum")
    product = g.node("Mul", spectrum, g.node("Const", value=listed, dtype=COMPLEX64), name="product")
    g.node("ComplexAbs", product, name="y")
    return g.load()


def expected(x):
    return np.fft.rfft(x) * [1 + 2j, -1j, -1j]


def test_a_plan_between_real_tensors_holds_no_complex_one(rng):
    session, x = og.Session(filtered_spectrum(), ["x"], ["y"]), rng.normal(size=(2, 4)).astype(FLOAT32)
    np.testing.assert_allclose(session.run({"x": x})[0], np.abs(expected(x)), rtol=1e-5)
    assert "rfft" in session.explain() and "complex" not in session.explain()


def test_complex_tensors_are_fed_fetched_and_saved(tmp_path):
    filtered_spectrum().save(tmp_path / "m.opg")
    session = og.Session(og.load(tmp_path / "m.opg"), ["spectrum"], ["product"])
    (product,) = session.run({"spectrum": [[1, 1j, 2 - 1j]]})
    assert product.dtype == COMPLEX64 and product.tolist() == [[1 + 2j, 1, -1 - 2j]]


def test_gradients_flow_through_complex_numbers(rng):
    graph, x = filtered_spectrum(), rng.normal(size=(1, 4))
    (dx,) = og.gradients(og.ops.reduce_sum(graph["y"]), ["x"])
    steps = 1e-6 * np.eye(4)
    slopes = (np.abs(expected(x + steps)).sum(1) - np.abs(expected(x - steps)).sum(1)) / 2e-6
    np.testing.assert_allclose(og.Session(graph, ["x"], [dx]).run({"x": x.astype(FLOAT32)})[0][0], slopes, atol=1e-4)


def test_a_gradient_flows_through_both_parts():
    graph = og.Graph()
    x = graph.input("x", (2,))
    slopes = og.gradients(og.ops.reduce_sum(og.ops.as_pairs(og.ops.as_complex(x, x * x))), [x])
    assert og.Session(graph, outputs=slopes).run({"x": [1, 2]})[0].tolist() == [3, 5]
