"""The file is what a person would have written."""

import numpy as np

import opgraph as og
from opgraph import ops

LAST = {"layout": "channels_last"}


def test_no_transpose_stands_between_layers(exported, noise):
    graph = og.Graph()
    x = ops.conv(graph.input("x", ("N", "H", "W", 3)), noise(4, 3, 3, 3) / 4, pad="same", **LAST)
    gate = ops.sigmoid(ops.reshape(ops.reduce_mean(x, (1, 2)) @ noise(4, 4), (-1, 1, 1, 4)))
    x = ops.concat([ops.prelu(x, noise(4)), x * gate], -1)
    x = ops.pad(x, widths=((0, 0), (1, 0), (0, 2), (0, 0)), mode="reflect")[:, 1:, :, 2:]
    low, high = ops.split(ops.softmax(x), (2, 4), axis=3)
    x = ops.depth_to_space(high - ops.reduce_max(low, 3, keepdims=True), 2, **LAST)
    x = ops.resize(ops.max_pool(x, 2, **LAST), (6, 6), **LAST)
    graph.outputs = [ops.reduce_mean(ops.deconv(x, noise(1, 5, 2, 2), stride=2, **LAST), (1, 2))]
    file = exported(graph)
    assert file.op_types.count("Transpose") == 1
    file.agrees(x=noise(2, 7, 5, 3))


def test_nor_between_layers_of_one_axis_written_with_two(exported, noise):
    graph = og.Graph()
    x = graph.input("x", ("N", "T", 3))
    for axis in (1, 2, 1):
        x = ops.tanh(ops.squeeze(ops.conv(ops.expand_dims(x, axis), noise(3, 3, 3, 3), pad=1, **LAST), axis) + noise(3))
    graph.outputs = [x]
    file = exported(graph)
    assert file.op_types.count("Transpose") == 2
    file.agrees(x=noise(2, 7, 3))


def test_fused_ops_are_single_nodes(exported, noise):
    graph = og.Graph()
    x = graph.input("x", ("N", "T", 8))
    graph.outputs = [ops.reshape(ops.gelu(ops.layer_norm(x, noise(8), noise(8))), (*x.shape[:2], 2, 4))]
    file = exported(graph)
    assert file.op_types == ["LayerNormalization", "Gelu", "Reshape"]
    file.agrees(x=noise(2, 3, 8))


def test_complex_numbers_stay_pairs(exported, noise):
    graph = og.Graph()
    z = ops.as_complex(graph.input("x", ("N", 8)), noise(8))
    graph.outputs = [ops.fft(ops.as_pairs(z)), ops.imag(z)]
    exported(graph).agrees(x=noise(2, 8))


def test_random_numbers_are_drawn_anew_by_each_node_and_run(exported):
    graph = og.Graph()
    graph.outputs = [ops.random_uniform(graph.constant(low), low + 3, (4000,)) for low in (2.0, 2.0, 2)]
    runtime = exported(graph).runtime
    (first, second, whole), (again, _, _) = runtime.run(None, {}), runtime.run(None, {})
    assert (first != second).any() and (first != again).any()
    assert 2 <= first.min() < 2.1 and 4.9 < first.max() < 5
    np.testing.assert_allclose(np.bincount(whole) / 4000, [0, 0, 1 / 3, 1 / 3, 1 / 3], atol=0.05)


def spelled_layer_norm_and_gelu(x, noise):
    centered = x - ops.reduce_mean(x, -1, keepdims=True)
    y = centered * ops.rsqrt(ops.reduce_mean(ops.square(centered), -1, keepdims=True) + 1e-5) * noise(4) + noise(4)
    return y * 0.5 * (1 + ops.erf(y / np.sqrt(2).item()))


def batch_norm(x, noise):
    return ops.normalize(x, noise(4), noise(4), noise(4), noise(4) ** 2 + 1, **LAST)


def test_the_optimisers_rules_apply_with_free_sizes(exported, noise):
    graph = og.Graph()
    x = ops.pad(graph.input("x", ("N", "H", "W", 3)), widths=((0, 0), (1, 1), (1, 1), (0, 0)))
    x = ops.relu(batch_norm(ops.conv(x, graph.parameter("w", noise(4, 3, 3, 3)), **LAST), noise))
    graph.outputs = [spelled_layer_norm_and_gelu(batch_norm(x, noise), noise)]
    file = exported(graph)
    assert file.op_types == [
        "Transpose",
        "Conv",
        "Relu",
        "BatchNormalization",
        "Transpose",
        "LayerNormalization",
        "Gelu",
    ]
    file.agrees(x=noise(2, 3, 5, 3))


def test_they_apply_in_a_loop_and_after_it(exported, noise):
    graph = og.Graph()
    x = graph.input("x", ("N", 4))
    _, x = og.while_loop(
        lambda turn, _: turn < 3, lambda turn, x: (turn + 1, spelled_layer_norm_and_gelu(x, noise)), [0, x]
    )
    graph.outputs = [spelled_layer_norm_and_gelu(x, noise)]
    file = exported(graph)
    assert file.op_types == ["Loop", "LayerNormalization", "Gelu"]
    assert str(file.model.graph.node[0]).count('op_type: "Gelu"') == 1
    file.agrees(x=noise(2, 4))
