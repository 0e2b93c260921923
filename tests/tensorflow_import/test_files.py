"""Files as users really have them."""

import gzip
import io
import zipfile

import numpy as np
import pytest
from google.protobuf import text_format

import opgraph as og
from graphdefs import GraphDef


def small_graph():
    graph = GraphDef()
    graph.node("AddV2", graph.placeholder("x", (2,)), np.array([1, 2], "float32"), name="y")
    return graph


def zipped(name):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(name, "{}")
    return data.getvalue()


BINARY = small_graph().message.SerializeToString(deterministic=True)
TEXT = text_format.MessageToString(small_graph().message)

READABLE = {
    "binary": BINARY,
    "text": TEXT.encode(),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "comments": f"\n# é, by hand\n\n{TEXT}".encode(),
    "newer fields": f"{TEXT}debug_info {{ files: 'a.py' }}".encode(),
}

UNREADABLE = [
    (b"", "is empty"),
    (b"\r\n", "is empty"),
    (BINARY[:2], "truncated"),
    (BINARY[:30], "truncated"),
    (TEXT[: TEXT.index("dim {") + 5].encode(), "truncated"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
    (b"\x08\x01\x12\x04\n\x02\x22\x00", "damaged"),
    (b"saved_model_schema_version: 1\nmeta_graphs {}", "has no nodes"),
    (b'model_checkpoint_path: "model.ckpt"\n', "checkpoint"),
    (b"\x1c\x00\x00\x00TFL3\x14\x00", "TFLite"),
    (b"\x08\x08\x12\x07tf2onnx:\x00", "ONNX"),
    (b"\x89HDF\r\n\x1a\n\x00", r"Keras.*\.export\("),
    (zipped("metadata.json"), "Keras"),
    (zipped("frozen.pb"), "archive"),
    (gzip.compress(BINARY, mtime=0), "archive"),
    (b"\n\n<!DOCTYPE html>\n<html>", "web page"),
    (b"a,b\n1,2\n", "not a TensorFlow GraphDef"),
]


@pytest.mark.parametrize("name", ["graph.pb", "graph.pbtxt"])
@pytest.mark.parametrize("form", READABLE)
def test_content_decides_how_a_file_is_read(form, name, tmp_path):
    (tmp_path / name).write_bytes(READABLE[form])
    (y,) = og.Session(og.load(tmp_path / name), device="reference").run({"x": [10, 20]})
    assert y.tolist() == [11, 22]


@pytest.mark.parametrize(("data", "cause"), UNREADABLE, ids=range(len(UNREADABLE)))
def test_other_files_are_named(data, cause, tmp_path):
    (tmp_path / "graph.pb").write_bytes(data)
    with pytest.raises(og.Error, match=rf"graph\.pb .*{cause}"):
        og.load(tmp_path / "graph.pb")


@pytest.mark.parametrize(
    ("present", "given", "cause"),
    [
        ("saved_model.pb", "", "saved_model.pb is not a TensorFlow GraphDef, a SavedModel"),
        ("checkpoint", "", "no checkpoint of its own"),
        ("model.ckpt.index", "model.ckpt", "is a checkpoint"),
        ("model.data-00000-of-00001", "model.data-00000-of-00001", "is a checkpoint"),
        ("other", "graph.pb", "No such file"),
        ("other", "", "directory"),
    ],
)
def test_other_paths_are_named(present, given, cause, tmp_path):
    (tmp_path / present).write_bytes(np.arange(9.0).tobytes())
    with pytest.raises(og.Error, match=cause):
        og.load(tmp_path / given)


def test_cycle_is_named():
    graph = GraphDef()
    graph.node("Neg", graph.node("Abs", "b", name="a"), name="b")
    with pytest.raises(og.Error, match=r'has a cycle.*"a" -> "b"'):
        graph.load()


@pytest.mark.parametrize("name", ["gone", "gone:1", "^gone"])
def test_missing_node_is_named(name):
    graph = GraphDef()
    graph.node("Neg", name, name="y")
    with pytest.raises(og.Error, match='an input names no node: "y" reads "gone"'):
        graph.load()


def test_two_nodes_of_one_name_are_refused():
    graph = small_graph()
    graph.const(1, name="y")
    with pytest.raises(og.Error, match='two nodes are named "y"'):
        graph.load()


def test_large_constants_in_the_graph_and_in_a_function(rng, tmp_path):
    first, second = rng.normal(size=(2, 3, 10_001))
    graph = GraphDef()
    function = graph.function("f", "x")
    graph.node("PartitionedCall", first, f=function.returns(function.node("Sub", "x", second)), name="y")
    np.testing.assert_array_equal(graph.run(["y"])[0], first - second)
    (tmp_path / "cut.pb").write_bytes(graph.message.SerializeToString()[:100_000])
    with pytest.raises(og.Error, match="truncated"):
        og.load(tmp_path / "cut.pb")
