"""Constants: how they are decoded, and which of them can be fed."""

import ml_dtypes
import numpy as np
import pytest

import opgraph as og
from graphdefs import GraphDef
from opgraph.importers.tensorflow import graphdef_pb2 as pb
from opgraph.importers.tensorflow import translation


def decoded(dtype, sizes, **fields):
    graph = GraphDef()
    tensor = pb.Tensor(dtype=dtype, tensor_shape={"dim": [{"size": size} for size in sizes]}, **fields)
    return graph.run([graph.node("Const", value=tensor)])[0]


@pytest.mark.parametrize(
    ("dtype", "fields", "expected"),
    [
        ("DT_FLOAT", {"float_val": [1, 2]}, np.array([1, 2, 2], "float32")),
        ("DT_DOUBLE", {}, np.zeros(3)),
        ("DT_INT8", {"int_val": [-5]}, np.full(3, -5, "int8")),
        ("DT_UINT64", {"uint64_val": [2**64 - 1, 0, 1]}, np.array([2**64 - 1, 0, 1], "uint64")),
        ("DT_HALF", {"half_val": [0x3C00, 0xC000]}, np.array([1, -2, -2], "float16")),
        ("DT_BFLOAT16", {"half_val": [0x3FC0]}, np.full(3, 1.5, ml_dtypes.bfloat16)),
        ("DT_BOOL", {"bool_val": [True, False]}, np.array([True, False, False])),
        ("DT_QUINT8", {"tensor_content": b"\x01\x02\xff"}, np.array([1, 2, 255], "uint8")),
        ("DT_STRING", {"string_val": [b"a\0", b""]}, np.array([b"a\0", b"", b""], object)),
    ],
)
def test_values(dtype, fields, expected):
    np.testing.assert_array_equal(decoded(dtype, [3], **fields), expected, strict=True)


@pytest.mark.parametrize(
    ("dtype", "sizes", "fields", "cause"),
    [
        ("DT_FLOAT", [3], {"tensor_content": bytes(8)}, "holds 8 bytes"),
        ("DT_FLOAT", [-1], {}, "known shape"),
        ("DT_VARIANT", [1], {}, "variant is not supported"),
        ("DT_STRING", [2], {"tensor_content": b"\x01\x02ab"}, "does not hold 2 strings"),
    ],
)
def test_bad_tensors(dtype, sizes, fields, cause):
    with pytest.raises(og.Error, match=cause):
        decoded(dtype, sizes, **fields)


def test_constant_can_be_fed():
    graph = GraphDef()
    y = graph.node("Reshape", graph.placeholder("x", (6,)), graph.const([2, 3], name="shape"))
    assert graph.run([y], {"x": np.zeros(6, "float32"), "shape": [3, 2]})[0].shape == (3, 2)


@pytest.fixture
def reading_graph(monkeypatch):
    """A graph whose op `Reads` gives its input as the importer saw it."""
    table = translation.translations()._found
    monkeypatch.setitem(table, "Reads", lambda node, x: node.graph.constant(node.constant(x)))
    return GraphDef()


@pytest.mark.parametrize("fed", ["c", "negated"])
def test_what_the_importer_read_cannot_be_fed(reading_graph, fed):
    y = reading_graph.node(
        "Reads", reading_graph.node("Neg", reading_graph.const(3, name="c"), name="negated"), name="y"
    )
    assert reading_graph.run([y]) == [-3]
    with pytest.raises(og.Error, match=f'{fed}:0 cannot be fed.*"y"'):
        reading_graph.run([y], {fed: 1})


def test_reading_a_shape_pins_only_what_decides_it(reading_graph):
    graph = reading_graph
    x = graph.node("Reshape", graph.placeholder("x", (6,)), graph.const([2, 3], name="shape"))
    y = graph.node("Reads", graph.node("Shape", x))
    assert graph.run([y], {"x": np.zeros(6, "float32")})[0].tolist() == [2, 3]
    with pytest.raises(og.Error, match="shape:0 cannot be fed"):
        graph.run([y], {"shape": [3, 2]})


def test_an_input_cannot_be_read(reading_graph):
    y = reading_graph.node("Reads", reading_graph.placeholder("x", ()))
    with pytest.raises(og.Error, match="as a constant, but that depends on x"):
        reading_graph.run([y], {"x": 1.0})
