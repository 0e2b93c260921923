"""What an imported graph takes and gives, and how `shapes=` and `constants=` change that."""

import numpy as np
import pytest

import opgraph as og
from graphdefs import GraphDef, Shape

FLOAT, INT = np.dtype("float32"), np.dtype("int32")


def types(values):
    return {value.name: str(value.type) for value in values}


def test_open_sizes_have_names_of_their_own():
    graph = GraphDef()
    graph.node("AddV2", graph.placeholder("a", (None, None)), graph.placeholder("b", (None, 1)))
    assert types(graph.load().inputs) == {"a:0": "float32[N, D]", "b:0": "float32[N2, 1]"}
    assert types(graph.load(shapes={"b": ("N", 1)}).inputs) == {"a:0": "float32[N2, D]", "b:0": "float32[N, 1]"}


@pytest.mark.parametrize(("producer", "shape"), [(0, None), (21, None), (22, ())])
def test_empty_shape_of_an_old_placeholder_is_unknown(producer, shape):
    graph = GraphDef(producer)
    graph.placeholder("x", ())
    assert graph.load()["x"].shape == shape


def test_declared_output_shapes_are_not_trusted():
    graph = GraphDef()
    graph.node("Neg", graph.placeholder("x", (2,)), name="y", _output_shapes=[Shape((7,))])
    assert graph.load()["y"].shape == (2,)


def test_reshape_that_pins_a_changed_size_is_named():
    graph = GraphDef()
    graph.node("Reshape", graph.placeholder("x", (1, 6)), [1, 2, 3], name="flatten")
    with pytest.raises(og.Error, match='"flatten"'):
        og.Session(graph.load(shapes={"x": (4, 6)}), device="reference")


def test_default_is_used_unless_fed():
    graph = GraphDef()
    y = graph.node("Neg", graph.node("PlaceholderWithDefault", [1.0], name="x", dtype=FLOAT, shape=Shape((None,))))
    assert graph.run([y])[0].tolist() == [-1]
    assert graph.run([y], {"x": [2, 3]})[0].tolist() == [-2, -3]


def test_queues_and_iterators_give_typed_inputs():
    graph = GraphDef()
    queue = graph.node("FIFOQueueV2", shapes=[Shape((3,)), Shape(())])
    graph.node("QueueDequeueManyV2", queue, 32, name="batch", component_types=[FLOAT, INT], timeout_ms=-1)
    iterator = graph.node("IteratorV2")
    graph.node("IteratorGetNext", iterator, name="next", output_types=[INT], output_shapes=[Shape((2,))])
    graph.node("IdentityN", "batch", "batch:1", "next")
    assert types(graph.load().inputs) == {"batch:0": "float32[N, 3]", "batch:1": "int32[N2]", "next:0": "int32[2]"}


def test_constants_replace_an_input():
    graph = GraphDef()
    graph.node("Mul", graph.placeholder("x", ()), graph.placeholder("scale", ()))
    loaded = graph.load(constants={"scale": 3})
    assert list(types(loaded.inputs)) == ["x:0"]
    assert og.Session(loaded, device="reference").run({"x": 2}) == [6]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shapes": {"imag": (1,)}}, "imag:0 is not an input. Did you mean 'image:0'"),
        ({"shapes": {"y": (1,)}}, "y:0 is not an input"),
        ({"shapes": {"image": (-1,)}}, "a size is"),
        ({"shapes": {"image": (1,), "image:0": (2,)}}, "twice"),
        ({"shapes": [1]}, "must be a dict"),
        ({"constants": {"imag": 1}}, "no tensor 'imag:0'"),
        ({"constants": {"image": [1, 2, 3]}}, r"must be float32\[2\]"),
        ({"constants": {"image": np.zeros(2)}}, "not float64"),
    ],
)
def test_mistaken_overrides(options, cause):
    graph = GraphDef()
    graph.node("Neg", graph.placeholder("image", (2,)), name="y")
    with pytest.raises(og.Error, match=cause):
        graph.load(**options)


def test_feeding_a_copy_leaves_its_source_alone():
    graph = GraphDef()
    graph.node("IdentityN", *[graph.placeholder("x", ())] * 2, name="copy")
    assert graph.run(["x", "copy:0", "copy:1"], {"x": 1, "copy:0": 2}) == [1, 2, 1]


def test_leftovers_of_training_are_neither_inputs_nor_outputs():
    graph = GraphDef()
    x, labels = graph.placeholder("x", (None, 2)), graph.placeholder("labels", (None, 2))
    logits = graph.node("Neg", x, name="logits")
    loss = graph.node("SoftmaxCrossEntropyWithLogits", logits, labels)
    graph.node("Shape", labels)
    graph.node("ScalarSummary", b"loss", loss)
    graph.node("Shape", logits, name="gradients/logits_grad/Shape")
    weights = graph.node("VariableV2")
    step = graph.node("ApplyGradientDescent", weights, 0.1, graph.node("Neg", f"{loss}:1", name="gradients/Neg"))
    graph.node("NoOp", f"^{step}", name="train")
    graph.node("SaveV2", b"model", weights)
    graph.node("Neg", 1.0, name="unused")
    loaded = graph.load()
    assert (list(types(loaded.inputs)), list(types(loaded.outputs))) == (["x:0"], ["logits:0"])


def test_feeding_one_result_leaves_the_others_alone():
    graph = GraphDef()
    function = graph.function("f", "a")
    first = function.node("Neg", "a")
    graph.node("PartitionedCall", 3, name="call", f=function.returns(first, function.node("Square", first)))
    assert graph.run(["call:0", "call:1"], {"call:0": 10}) == [10, 9]
