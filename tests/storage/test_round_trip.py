"""A saved graph loads whole. So does format_1.opg, which release 0.1.0 wrote and which is never written again."""

import mmap
from pathlib import Path

import numpy as np
import pytest
import safetensors

import every_feature
import opgraph as og
import pair_sum
from every_feature import FEEDS, OUTPUTS, X
from opgraph import ops
from opgraph.dtypes import GROUPS
from opgraph.registry import table


@pytest.fixture(scope="module", params=["today's", "format 1"])
def loaded(request, tmp_path_factory):
    if request.param == "format 1":
        return og.load(Path(__file__).parent / "format_1.opg")
    every_feature.build().save(path := tmp_path_factory.mktemp("saved") / "named like a graphdef.pb")
    return og.load(path)


def reloaded(graph, folder):
    graph.save(folder / "model.opg")
    return og.load(folder / "model.opg")


def test_results(loaded, device):
    every_feature.assert_computes_everything(og.Session(loaded, device=device))


def test_ends_and_parameters(loaded):
    assert [value.name for value in loaded.inputs] == ["x:0", "more:0", "flag:0", "like_pooled:0"]
    assert [value.name for value in loaded.outputs] == [f"{name}:0" for name in OUTPUTS]
    assert [(value.name, value.node.attrs["trainable"]) for value in loaded.parameters] == [
        ("w:0", True),
        ("steps:0", False),
    ]
    assert loaded["empty"].shape == (0, 2)


def test_symbolic_sizes(loaded):
    assert str(loaded["flat"].shape) == "(3 * N,)"
    assert str(loaded["pooled"].shape[1:]) == "(1, 1, (W + 1) // 2)"
    assert loaded["like_pooled"].shape == loaded["pooled"].shape
    assert loaded["pooled"].shape[0] == loaded["more"].shape[0] != loaded["x"].shape[0]
    (found,) = (node for node in loaded.nodes if node.op.name == "nonzero")
    assert loaded["kept"].shape == found.outputs[0].shape


def test_nameless_sizes_are_new_at_each_load():
    first, second = (og.load(Path(__file__).parent / "format_1.opg") for _ in range(2))
    assert first["more"].shape[0] != second["more"].shape[0]


def test_a_check_still_runs(loaded):
    with pytest.raises(og.Error, match="x is too large"):
        og.Session(loaded, outputs=["checked"]).run({"x": X * 100})


def test_a_pinned_value_still_cannot_be_fed(loaded):
    with pytest.raises(og.Error, match="a transpose"):
        og.Session(loaded, ["order"], ["order"])


def test_an_untranslated_node_is_refused_or_fed(loaded):
    with pytest.raises(og.Error, match=r"Mystery.*unknown op"):
        og.Session(loaded, outputs=["after_mystery"])
    (result,) = og.Session(loaded, ["mystery"], ["after_mystery"]).run({"mystery": X})
    np.testing.assert_array_equal(result, np.maximum(X, 0))


def test_a_loaded_graph_can_be_differentiated(tmp_path):
    graph = reloaded(every_feature.build(), tmp_path)
    (dw,) = og.gradients(ops.reduce_sum(graph["product"]), [graph["w"]])
    np.testing.assert_array_equal(og.Session(graph, outputs=[dw]).run(FEEDS)[0], X.T @ np.ones((2, 2)))


def test_trained_values_are_saved_by_freezing(tmp_path):
    graph = og.Graph()
    w = graph.parameter("w", np.zeros(2, "float32"))
    graph.outputs = [w * 2]
    session = og.Session(graph, updates={w: w + 1})
    session.run()
    assert og.Session(reloaded(og.training.freeze(graph, session.state), tmp_path)).run()[0].tolist() == [2, 2]


@pytest.mark.parametrize("dtype", GROUPS["any"], ids=str)
def test_every_dtype_and_shape(dtype, tmp_path):
    graph, numbers = og.Graph(), np.arange(6).reshape(2, 3).astype(dtype)
    arrays = [numbers, numbers.T, numbers[1, 1], numbers[:0], np.ones(1, "uint8")]
    graph.outputs = [graph.constant(array) for array in arrays]
    for got, wanted in zip(og.Session(reloaded(graph, tmp_path)).run(), arrays, strict=True):
        assert (got.dtype, got.shape, got.tobytes()) == (wanted.dtype, wanted.shape, wanted.tobytes())


def test_the_same_graph_gives_the_same_bytes(tmp_path):
    every_feature.build().save(tmp_path / "a")
    og.load(tmp_path / "a").save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert (tmp_path / "a").stat().st_size < 200 * 300  # a repeated value is stored once


def test_weights_are_mapped_and_other_tools_read_them(tmp_path):
    array = reloaded(every_feature.build(), tmp_path)["w"].node.attrs["array"]
    assert not array.flags.writeable
    while isinstance(array, np.ndarray):
        array = array.base
    assert isinstance(array.obj, mmap.mmap)
    with safetensors.safe_open(tmp_path / "model.opg", "numpy") as file:
        np.testing.assert_array_equal(file.get_tensor("0:w"), every_feature.W)


def test_saving_over_the_file_that_a_graph_maps(tmp_path):
    graph = reloaded(every_feature.build(), tmp_path)
    every_feature.assert_computes_everything(og.Session(reloaded(graph, tmp_path)))
    og.Graph().save(tmp_path / "model.opg")
    every_feature.assert_computes_everything(og.Session(graph))


def test_a_users_op_is_named_and_never_imported(tmp_path):
    og.load_ops(pair_sum.saved(tmp_path))
    graph = og.Graph()
    ops.pair_sum(graph.input("x", (1, 4)))
    assert og.Session(reloaded(graph, tmp_path)).run({"x": [[1, 2, 3, 4]]})[0].tolist() == [[3, 7]]
    assert b"my_kernels" not in (tmp_path / "model.opg").read_bytes()
    del table._ops["pair_sum"]
    with pytest.raises(og.Error, match=r"needs 'pair_sum'.*--ops FILE"):
        og.load(tmp_path / "model.opg")
