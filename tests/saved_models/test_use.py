"""Signatures, parameters, checkpoints and commands."""

import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import opgraph as og
from opgraph.cli import main
from opgraph.importers.tensorflow.saved_model.saved_model_pb2 import SavedModel


def names(values):
    return [value.name.removesuffix(":0") for value in values]


def without_signatures(folder, *unwanted):
    """The file is written again with only the fields that opgraph knows."""
    model = SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    for name in unwanted:
        del model.meta_graphs[0].signature_def[name]
    (folder / "saved_model.pb").write_bytes(model.SerializeToString())
    return folder


def command(*words, status=0):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_ends_go_by_their_keys_in_order(cases):
    graph = og.load(cases / "module_signatures/saved_model/saved_model.pb", signature="pairs", shapes={"query": (1, 6)})
    assert names(graph.inputs) == ["Candidate", "query", "temperature", "unused"]
    assert names(graph.outputs) == [f"output_{place}" for place in range(11)]
    assert graph["query"].shape == (1, 6)


def test_the_only_signature_is_the_default(copy_of):
    folder = without_signatures(copy_of("module_signatures"), "serving_default")
    with pytest.raises(og.Error, match="choose one of: pairs, weights"):
        og.load(folder)
    assert "None is the default" in command("inspect", folder)
    assert names(og.load(without_signatures(folder, "pairs")).outputs) == ["w"]


def test_a_model_with_no_signature_goes_by_its_tensors_names(cases):
    graph = og.load(cases / "tf1_two_tag_sets/saved_model")
    with pytest.raises(og.Error, match="the signature does not need it"):
        graph["save/Const"]
    folder = shutil.copytree(cases / "tf1_simple_save/saved_model", cases / "unsigned")
    assert names(og.load(without_signatures(folder, "serving_default")).inputs) == ["y", "keep"]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"signature": "serve"}, "no signature 'serve'.* one of: serving_default"),
        ({"tags": ["gpu"]}, r"no graph has the tags \['gpu'\].* \['gpu', 'serve'\] or \['serve'\]"),
        ({"tags": 3}, "tags must be a list"),
        ({"signature": 3}, "signature must be a name"),
    ],
)
def test_a_wrong_choice_lists_the_right_ones(choice, message, cases):
    with pytest.raises(og.Error, match=message):
        og.load(cases / "tf1_two_tag_sets/saved_model", **choice)


def test_variables_have_their_authors_names(cases):
    assert sorted(og.Session(og.load(cases / "stateful_update/saved_model")).state) == ["calls_1", "last", "mean"]
    graph = og.load(cases / "keras3_cnn_batch_norm/saved_model")
    trainable = {value.name: value.node.attrs["trainable"] for value in graph.parameters}
    assert (trainable["conv2d/kernel:0"], trainable["batch_normalization/moving_mean:0"]) == (True, False)


def test_fine_tuning(cases):
    graph, x = og.load(cases / "keras3_cnn_batch_norm/saved_model"), np.load(cases / "keras3_cnn_batch_norm/data.npz")
    loss = og.ops.reduce_mean(og.ops.square(graph["output_0"][:, 0] - 1))
    trainer = og.Session(graph, outputs=[loss], updates=og.training.sgd(loss, learning_rate=0.01))
    statistics = trainer.state["batch_normalization/moving_mean"]
    losses = [trainer.run({"image": x["in0"]})[0] for _ in range(5)]
    assert losses[-1] < losses[0]
    np.testing.assert_array_equal(trainer.state["batch_normalization/moving_mean"], statistics)


def test_a_write_that_is_not_translated_is_not_lost(copy_of):
    file = copy_of("stateful_update") / "saved_model.pb"
    model = SavedModel.FromString(file.read_bytes())
    for function in model.meta_graphs[0].graph_def.library.function:
        for node in function.node_def:
            if node.op == "AssignAddVariableOp":
                node.op = "SomeCustomOp"
    file.write_bytes(model.SerializeToString())
    with pytest.raises(og.Error, match="SomeCustomOp"):
        og.Session(og.load(file), outputs=["centred"])


@pytest.mark.parametrize(
    ("given", "step"),
    [
        ("", 2),
        ("checkpoint", 2),
        ("model.ckpt-1", 1),
        ("model.ckpt-1.meta", 1),
        ("model.ckpt-2", 2),  # it has no .meta file of its own
        ("model.ckpt-2.index", 2),
        ("model.ckpt-1.data-00000-of-00001", 1),
    ],
)
def test_checkpoints(given, step, cases):
    graph, data = og.load(cases / "checkpoints" / given), np.load(cases / "checkpoints/data.npz")
    assert names([*graph.inputs, *graph.outputs]) == ["x", "probabilities"]
    assert names(each for each in graph.parameters if each.node.attrs["trainable"]) == ["dense/kernel", "dense/bias"]
    (logits,) = og.Session(graph, outputs=["logits"]).run({"x": data["x"]})
    np.testing.assert_allclose(logits, data[f"logits{step}"], rtol=1e-5)


def test_inspect_lists_the_signatures(cases):
    found = json.loads(command("inspect", cases / "tf1_two_tag_sets/saved_model", "--tags", "serve,gpu", "--json"))
    about = {"name": "serving_default", "inputs": ["x"], "outputs": ["y"]}
    assert found["signatures"] == [
        about | {"tags": ["gpu", "serve"], "chosen": True},
        about | {"tags": ["serve"], "chosen": False},
    ]
    assert "--tags serve,gpu" in found["command"]
    assert "Each run writes 3 parameters" in command("inspect", cases / "stateful_update/saved_model")


def test_a_converted_model_needs_no_other_file(copy_of, cases, tmp_path):
    folder, data = copy_of("signal_inverse_stft"), np.load(cases / "signal_inverse_stft/data.npz")
    command("convert", folder, tmp_path / "m.opg", "--signature", "serving_default", "--output", "audio")
    assert "not overwritten" in command("convert", folder, folder / "variables/variables.index", status=1)
    shutil.rmtree(folder)
    np.save(tmp_path / "x.npy", data["in0"])
    np.savez(tmp_path / "y.npz", audio=data["out0"])  # the key of the input too
    run = ("run", tmp_path / "m.opg", "--input", f"audio={tmp_path}/x.npy", "--atol", 1e-4)
    assert "Nothing differs" in command(*run, "--expect", tmp_path / "y.npz")
    assert "matmul" in command("profile", *run[1:4])
