"""Model files as users have them, their external data, and the limits."""

import contextlib
import sys

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import opgraph as og
from onnx_models import normal, one_node, parse

W = normal(3, 2)


def saved(folder, model=None, *, external=False):
    folder.mkdir(exist_ok=True)
    model = model or one_node("MatMul", [np.eye(3, dtype="float32"), W])[0]
    onnx.save(model, folder / "model.onnx", save_as_external_data=external, location="data", size_threshold=0)
    return folder / "model.onnx"


def weights_of(path):
    return og.Session(og.load(path)).run({"x0": np.eye(3, dtype="float32")})[0]


def pointing_at(path, location):
    model = onnx.load(path, load_external_data=False)
    (entry,) = (entry for entry in model.graph.initializer[0].external_data if entry.key == "location")
    entry.value = location
    path.write_bytes(model.SerializeToString())
    return path


def test_content_and_not_the_name_tells_the_format(tmp_path):
    assert (weights_of(saved(tmp_path).rename(tmp_path / "model.pb")) == W).all()


def test_external_data(tmp_path):
    assert (weights_of(saved(tmp_path, external=True)) == W).all()


def test_a_download_cache_links_the_model_and_its_data(tmp_path):
    saved(tmp_path / "blobs", external=True)
    (tmp_path / "snapshot").mkdir()
    for name in ("model.onnx", "data"):
        (tmp_path / "snapshot" / name).symlink_to(tmp_path / "blobs" / name)
    assert (weights_of(tmp_path / "snapshot" / "model.onnx") == W).all()


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_external_data_is_read_only_from_beside_the_model(tmp_path, way):
    path = saved(tmp_path / "model", external=True)
    outside = (path.parent / "data").rename(tmp_path / "data")
    (path.parent / "link").symlink_to(outside)
    with pytest.raises(og.Error, match="outside the model's folder"):
        og.load(pointing_at(path, {"relative": "../data", "absolute": str(outside), "link": "link"}[way]))


def test_missing_or_truncated_data_names_its_file(tmp_path):
    path = saved(tmp_path, external=True)
    (tmp_path / "data").write_bytes(W.tobytes()[:-1])
    with pytest.raises(og.Error, match='"data", which is truncated'):
        og.load(path)
    with pytest.raises(og.Error, match='"other", which is not in'):
        og.load(pointing_at(path, "other"))


def test_sparse_initializer_and_unsorted_nodes(tmp_path):
    model = parse("g (float[2, 2] x) => (y) { y = Add(a, w) a = Neg(x) }")
    values, places = numpy_helper.from_array(np.float32([5]), "w"), numpy_helper.from_array(np.int64([[1, 0]]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [2, 2]))
    assert og.Session(og.load(saved(tmp_path, model))).run({"x": np.ones((2, 2), "f")})[0].tolist() == [
        [-1, -1],
        [4, -1],
    ]


@pytest.mark.parametrize(
    ("nodes", "problem"),
    [
        ("y = Neg(z)", 'reads "z", which the model lacks'),
        ("y = Neg(x) y = Abs(x)", "two tensors"),
        ("y = Neg(a) a = Neg(y)", "cycle"),
    ],
)
def test_a_broken_graph_is_refused(tmp_path, nodes, problem):
    with pytest.raises(og.Error, match=problem):
        og.load(saved(tmp_path, parse(f"g (float[2] x) => (y) {{ {nodes} }}")))


def test_every_truncation_is_an_error(tmp_path):
    path = saved(tmp_path, parse("g (float[2] x) => (y) <float[2] w = {1, 2}> { y = Add(x, w) }"))
    data = path.read_bytes()
    for length in range(3, len(data)):
        path.write_bytes(data[:length])
        with pytest.raises(og.Error, match="truncated"):
            og.load(path)


NESTED = """
g (float[2] x, bool c) => (y) <float[2] w = {1, 2}> {
    a = my.F(x, c)
    y = Add(a, w)
}
<domain: "my", opset_import: ["": 18]>
F (x, c) => (y) {
    y = If(c) <then_branch = t () => (p) { p = Elu <alpha = 2.0> (x) }, else_branch = e () => (q) { q = Neg(x) }>
}
"""


@pytest.mark.parametrize("limit", [{"nodes": 4}, {"nesting": 1}, {"constant_bytes": 7}], ids=str)
def test_limits(tmp_path, limit):
    with pytest.raises(og.Error, match=f"Limits\\({next(iter(limit))}="):
        og.load(saved(tmp_path, parse(NESTED, domains=', "my": 1')), limits=og.Limits(**limit))


def test_a_damaged_file_raises_no_other_exception(tmp_path):
    path = saved(tmp_path, parse(NESTED, domains=', "my": 1'))
    data, random, loaded = path.read_bytes(), np.random.default_rng(0), 0
    for place in range(len(data)):
        path.write_bytes(data[:place] + random.bytes(1) + data[place + 1 :])
        with contextlib.suppress(og.Error):
            og.load(path)
            loaded += 1
    assert 0 < loaded < len(data)


def test_without_the_package_the_error_names_the_extra(tmp_path, monkeypatch):
    path = saved(tmp_path)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(og.Error, match=r"\[onnx\]"):
        og.load(path)


@pytest.mark.parametrize("dtype", ["float32", "int8", "bool"])
def test_large_tensors_are_read_past_protobuf(tmp_path, dtype):
    arrays = [(np.arange(70_000) * step % 251).astype(dtype).reshape(7, -1) for step in (1, 2)]
    first, second = (numpy_helper.from_array(array, name) for array, name in zip(arrays, "ab", strict=True))
    first.data_location = onnx.TensorProto.DEFAULT  # as a model has it that once had external data
    nodes = [helper.make_node("Constant", [], ["b"], value=second)]
    nodes.append(helper.make_node("Concat", ["a", "b"], ["y"], axis=0))
    model = helper.make_model(helper.make_graph(nodes, "g", [], [onnx.ValueInfoProto(name="y")], [first]))
    onnx.save(model, path := tmp_path / "model.onnx")
    np.testing.assert_array_equal(og.Session(og.load(path)).run()[0], np.concatenate(arrays), strict=True)
    for rows in 6, 8:
        model.graph.initializer[0].dims[0] = rows
        onnx.save(model, path)
        with pytest.raises(og.Error, match='"a" is damaged'):
            og.load(path)
