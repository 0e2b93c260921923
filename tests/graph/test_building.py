import numpy as np
import pytest

import opgraph as og
from opgraph import ops


def test_conv_keeps_symbolic_sizes():
    x = og.Graph().input("x", ("N", 3, "H", "W"))
    y = ops.conv(x, np.zeros((8, 3, 3, 3), "float32"), stride=2, pad=1)
    n, _, h, w = x.shape
    assert y.shape == (n, 8, (h + 1) // 2, (w + 1) // 2)
    assert str(y.shape) == "(N, 8, (H + 1) // 2, (W + 1) // 2)"
    assert y.dtype == np.float32


def test_broken_rule_names_node_rule_and_values():
    x = og.Graph().input("x", ("N", 3, 224, 224))
    with pytest.raises(og.RuleError) as raised:
        ops.conv(x, np.zeros((8, 4, 3, 3), "float32"), name="block1/conv")
    assert raised.value.rule == "channels_match"
    assert str(raised.value) == (
        'conv "block1/conv": channels_match (C == G * groups) fails: x has 3 channels, w expects 4 * 1\n'
        "  x: float32[N, 3, 224, 224]   w: float32[8, 4, 3, 3]"
    )


def test_undecided_rule_is_checked_when_inputs_are_bound(device):
    graph = og.Graph()
    y = ops.conv(graph.input("x", (1, "C", 4, 4)), np.zeros((8, 4, 3, 3), "float32"), name="late")
    session = og.Session(graph, outputs=[y], device=device)
    assert session.run({"x": np.ones((1, 4, 4, 4), "float32")})[0].shape == (1, 8, 2, 2)
    with pytest.raises(og.RuleError, match='conv "late": channels_match'):
        session.run({"x": np.ones((1, 3, 4, 4), "float32")})


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b: (a + b) * 2 - 1 / b + -a,
        lambda a, b: 3 - abs(a) ** 2 + a // b + a % b,
        lambda a, b: a @ b,
        lambda a, b: np.ones(3, "float32") * a,
        lambda a, b: (a < b) & ~(a >= 1) | (a > 2),
        lambda a, b: a[1:, ::-1][None, ..., 0],
        lambda a, b: a[-1, -2:],
    ],
)
def test_operators_agree_with_numpy(formula, device, rng):
    a, b = rng.uniform(0.5, 3, (2, 3, 3)).astype("float32")
    graph = og.Graph()
    y = formula(graph.input("a", ("N", 3)), graph.input("b", (3, 3)))
    (got,) = og.Session(graph, outputs=[y], device=device).run({"a": a, "b": b})
    np.testing.assert_allclose(got, formula(a, b), rtol=1e-5, strict=True)


def test_literal_takes_the_dtype_of_its_tensor():
    graph = og.Graph()
    assert (graph.input("h", (2,), "float16") * 0.5).dtype == np.float16
    counts = graph.input("i", (2,), "uint8")
    assert (counts + 1).dtype == np.uint8
    for literal in 0.5, 300, -1:
        with pytest.raises(og.Error, match="is no uint8 value"):
            counts + literal


def test_dtypes_are_never_mixed_silently():
    with pytest.raises(og.RuleError, match="y has the dtype of x"):
        og.Graph().input("x", (2,)) + np.ones(2, "float64")


def test_reshape_keeps_the_batch_size_through_shape_arithmetic(device):
    graph = og.Graph()
    x = graph.input("x", ("N", 4, "W"))
    sizes = ops.shape_of(x)
    by_tensor = ops.reshape(x, ops.stack([sizes[0] * 2, sizes[2], -1]))
    n, _, w = x.shape
    by_symbols = ops.reshape(ops.relu(x), (n * 2, w, -1))
    assert by_tensor.shape == by_symbols.shape == (2 * n, w, 2)
    results = og.Session(graph, outputs=[by_tensor, by_symbols], device=device).run({"x": np.ones((3, 4, 5), "f")})
    assert [result.shape for result in results] == [(6, 5, 2)] * 2


def test_several_outputs_are_named_by_their_tags():
    pooled = ops.max_pool_with_indexes(og.Graph().input("x", (1, 1, 6)), 3, stride=2)
    assert pooled._fields == ("y", "indexes")
    assert (pooled.indexes.dtype, pooled.indexes.tag) == (np.int32, "indexes")


def test_names():
    graph = og.Graph()
    x = graph.input("image", (1,))
    y = ops.relu(x, name="block/out")
    assert graph["block/out"] is graph["block/out:0"] is y
    assert (graph.inputs, graph.outputs) == ([x], [y])
    with pytest.raises(og.Error, match="Did you mean 'image'"):
        graph["imgae"]
    with pytest.raises(og.Error, match="is not taken"):
        ops.relu(x, name="image")
    with pytest.raises(og.Error, match="Did you mean 'relu'"):
        ops.reul  # noqa: B018


def test_values_of_two_graphs_do_not_mix():
    with pytest.raises(og.Error, match="another graph"):
        og.Graph().input("a", ()) + og.Graph().input("b", ())


def test_constant_is_a_copy():
    array, graph = np.ones(3, "float32"), og.Graph()
    y = graph.constant(array) * 2
    array[:] = 5
    assert og.Session(graph, outputs=[y]).run()[0].tolist() == [2, 2, 2]


@pytest.mark.parametrize("shape", [(-1, 3), 3, "NC", (1.5,), ("a b",)])
def test_bad_shape_is_refused(shape):
    with pytest.raises(og.Error, match=r"a (size|shape) is"):
        og.Graph().input("x", shape)


def test_deep_graph_needs_no_recursion(device):
    graph = og.Graph()
    y = graph.input("x", (2,))
    for _ in range(3000):
        y = y + 1
    assert og.Session(graph, device=device).run({"x": [0, 1]})[0].tolist() == [3000, 3001]
