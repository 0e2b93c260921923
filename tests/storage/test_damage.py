"""A file that is not as it was written is refused in words, and a save that fails loses nothing."""

import json
import random

import numpy as np
import pytest
from safetensors.numpy import save_file

import every_feature
import opgraph as og
from opgraph.storage import container, writer
from opgraph.storage.encoding import encode


@pytest.fixture
def path(tmp_path):
    every_feature.build().save(tmp_path / "model.opg")
    return tmp_path / "model.opg"


def write_document(path, document, tensors):
    """Write a file whose checksums hold, as a faulty writer would."""
    container.write_tensors(path, {"graph": np.frombuffer(json.dumps(document).encode(), "uint8"), **tensors})


def test_any_flipped_bit_is_found(path):
    data, pick = path.read_bytes(), random.Random(0)
    end_of_header = 8 + int.from_bytes(data[:8], "little")
    weights = data.index(every_feature.W.tobytes())
    places = [*range(12), *pick.sample(range(end_of_header), 200), *pick.sample(range(len(data)), 50), weights + 5]
    for place in places:
        damaged = bytearray(data)
        damaged[place] ^= 1 << pick.randrange(8)
        path.write_bytes(damaged)
        with pytest.raises(og.Error, match=r"model\.opg"):
            og.load(path)


def test_a_damaged_weight_is_named(path):
    path.write_bytes(path.read_bytes().replace(every_feature.W.tobytes(), (every_feature.W + 1).tobytes()))
    with pytest.raises(og.Error, match="damaged: the tensor '0:w' does not match its checksum"):
        og.load(path)


@pytest.mark.parametrize("kept", [9, 100, 9000, -1])
def test_a_truncated_file(path, kept):
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(og.Error, match=r"damaged: it ends after [\d,]+ bytes"):
        og.load(path)


def test_a_newer_format(path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(container, "FORMAT", container.FORMAT + 1)
        every_feature.build().save(path)
    with pytest.raises(og.Error, match=r"reads up to format \d+. Upgrade"):
        og.load(path)


def test_a_newer_op(path):
    document, tensors = encode(every_feature.build())
    document["nodes"][-1]["op"] = "relu_of_tomorrow"
    write_document(path, document, tensors)
    with pytest.raises(og.Error, match="'relu_of_tomorrow', which a later release added"):
        og.load(path)


def test_a_safetensors_file_of_weights_alone(path):
    save_file({"w": np.zeros(3)}, path)
    with pytest.raises(og.Error, match="safetensors file with no graph"):
        og.load(path)


def test_a_node_that_breaks_a_rule_never_runs(path):
    document, tensors = encode(every_feature.build())
    next(node for node in document["nodes"] if node["op"] == "matmul")["attrs"]["transpose_b"] = True
    write_document(path, document, tensors)
    with pytest.raises(og.Error, match=r'matmul "product": \w+ .* fails'):
        og.Session(og.load(path), outputs=["product"])


def test_a_loop_that_misstates_its_inputs(path):
    document, tensors = encode(every_feature.build())
    loop = next(node for node in document["nodes"] if node["op"] == "while_loop")
    loop["attrs"]["body"]["graph"]["nodes"][2]["attrs"]["type"]["type"]["shape"] = [5, 3]
    write_document(path, document, tensors)
    with pytest.raises(og.Error, match="damaged: while_loop passes"):
        og.load(path)


def slots(thing):
    if isinstance(thing, dict | list):
        for key in thing if isinstance(thing, dict) else range(len(thing)):
            yield thing, key
            yield from slots(thing[key])


def test_a_malformed_document_loads_or_raises_an_error(path):
    document, tensors = encode(every_feature.build())
    pick, refused = random.Random(0), 0
    for holder, key in pick.sample(list(slots(document)), 80):
        before, holder[key] = (
            holder[key],
            pick.choice([None, -1, 0, 999, 1.5, "relu", [], [0, 0], {}, {"value": [0, 0]}]),
        )
        write_document(path, document, tensors)
        holder[key] = before
        try:
            og.Session(og.load(path), device="reference", limits=og.Limits(loop_steps=10)).run(every_feature.FEEDS)
        except og.Error:
            refused += 1
    assert refused > 40


@pytest.mark.parametrize("limit", [{"nodes": 20}, {"nesting": 1}, {"constant_bytes": 200 * 300 * 4}], ids=str)
def test_limits(path, limit):
    with pytest.raises(og.Error, match=rf"past the limit .*=opgraph.Limits\({next(iter(limit))}="):
        og.load(path, limits=og.Limits(**limit))


def test_a_failed_save_keeps_the_old_file(path, monkeypatch):
    def fill_the_disk(draft, _):
        draft.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(writer, "write_tensors", fill_the_disk)
    with pytest.raises(og.Error, match=r"cannot write .*model\.opg: No space left"):
        og.Graph().save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_save_keeps_permissions_and_links(path):
    path.chmod(0o640)
    (link := path.with_name("latest.opg")).symlink_to(path)
    og.Graph().save(link)
    assert link.is_symlink()
    assert (path.stat().st_mode & 0o777, og.load(path).outputs) == (0o640, [])


@pytest.mark.parametrize(("name", "message"), [("", "it is a folder"), ("absent/model.opg", "No such file")])
def test_a_place_that_cannot_be_written(tmp_path, name, message):
    with pytest.raises(og.Error, match=message):
        og.Graph().save(tmp_path / name)
