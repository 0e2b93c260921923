"""A damaged or hostile model gets an error that names the file."""

import contextlib
import os
import shutil
from unittest import mock

import pytest

import opgraph as og
from opgraph.importers.tensorflow.saved_model import checkpoint, sorted_table
from opgraph.importers.tensorflow.saved_model.saved_model_pb2 import SavedModel

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
INDEX, SHARD = "variables/variables.index", "variables/variables.data-00000-of-00001"


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        *((name, None, "is missing") for name in (INDEX, SHARD, "assets/vocab.txt")),
        *((name, lambda _: POINTER, "Git LFS") for name in (INDEX, SHARD, "assets/vocab.txt", "saved_model.pb")),
        (SHARD, lambda data: data[:-1], "is truncated"),
        (SHARD, lambda data: flipped(data, 5), "does not match its checksum"),
        (SHARD, lambda data: flipped(data, len(data) - 2), "does not match its checksum"),
        (INDEX, lambda data: data[:-1], "is damaged"),
        (INDEX, lambda data: flipped(data, 20), "does not match its checksum"),
        ("saved_model.pb", lambda data: data[:9000], "truncated"),
    ],
)
def test_the_file_at_fault_is_named(name, change, cause, copy_of):
    file = copy_of("vocabulary_asset") / name
    if change is None:
        file.unlink()
    else:
        file.write_bytes(change(file.read_bytes()))
    with pytest.raises(og.Error, match=f"{name} .*{cause}"):
        og.load(file.parents[name.count("/")])


def test_a_pipe_does_not_block(copy_of):
    folder = copy_of("vocabulary_asset")
    (folder / "assets/vocab.txt").unlink()
    os.mkfifo(folder / "assets/vocab.txt")
    with pytest.raises(og.Error, match="not a regular file"):
        og.load(folder)


def test_another_models_variables(copy_of, cases):
    folder = copy_of("keras3_mlp")
    shutil.copytree(cases / "keras3_attention/saved_model/variables", folder / "variables", dirs_exist_ok=True)
    with pytest.raises(og.Error, match=r"variables\.index .*another model"):
        og.load(folder)


@pytest.mark.parametrize("way", ["parent", "absolute", "link"])
def test_no_asset_is_read_outside_the_folder(way, copy_of, tmp_path):
    folder, outside = copy_of("read_asset"), tmp_path / "outside.txt"
    (folder / "assets/l.txt").rename(outside)
    if way == "link":
        (folder / "assets/l.txt").symlink_to(outside)
    else:
        model = SavedModel.FromString((folder / "saved_model.pb").read_bytes())
        model.meta_graphs[0].asset_file_def[0].filename = "../../outside.txt" if way == "parent" else str(outside)
        (folder / "saved_model.pb").write_bytes(model.SerializeToString())
    with pytest.raises(og.Error, match="outside its folder"):
        og.load(folder)


def test_a_download_cache_of_links_opens(copy_of, tmp_path):
    folder = copy_of("read_asset")
    (tmp_path / "store").mkdir()
    for file in [file for file in folder.rglob("*") if file.is_file()]:
        file.symlink_to(file.rename(tmp_path / "store" / file.name))
    assert og.Session(og.load(folder)).run({"x": [[0, 1, 0]]})[0].tolist() == [b"dog"]


def test_a_folder_of_versions_lists_them(cases, tmp_path):
    shutil.copytree(cases / "keras3_mlp/saved_model", tmp_path / "7")
    with pytest.raises(og.Error, match=r"Give one of: .*/7"):
        og.load(tmp_path)


@pytest.mark.parametrize("name", ["keras3_mlp", "vocabulary_asset", "mutable_hash_table"])
def test_limits_bound_variables_and_tables(name, cases):
    with pytest.raises(og.Error, match="constant_bytes"):
        og.load(cases / name / "saved_model", limits=og.Limits(constant_bytes=1))


def test_the_limit_counts_a_variable_before_it_is_read(cases):
    folder = cases / "keras3_cnn_batch_norm/saved_model"
    needed = sum(each.node.attrs["array"].nbytes for each in og.load(folder).parameters)
    with pytest.raises(og.Error, match="constant_bytes"):
        og.load(folder, limits=og.Limits(constant_bytes=needed - 1))


class AnyChecksum:
    def __ne__(self, other):
        return False


@pytest.mark.parametrize("name", ["sharded_checkpoint", "tf1_partitioned_variables", "variable_dtypes"])
def test_a_mutated_index_loads_or_is_refused(name, copy_of, rng):
    """With the checksums out of the way, so that the damage reaches the code behind them."""
    index = copy_of(name) / INDEX
    whole, refused = index.read_bytes(), 0
    with contextlib.ExitStack() as stack:
        for module in checkpoint, sorted_table:
            stack.enter_context(mock.patch.object(module, "masked", lambda _: AnyChecksum()))
        for _ in range(60):
            data = bytearray(whole)
            for place in rng.integers(len(data), size=rng.integers(1, 3)):
                data[place] = rng.choice([0, 1, 0x7F, 0xFF, data[place] ^ 1 << rng.integers(8)])
            index.write_bytes(data)
            try:
                og.load(index.parents[1])
            except og.Error as error:
                refused += 1
                assert "variables" in str(error) or "limit" in str(error)
    assert refused
