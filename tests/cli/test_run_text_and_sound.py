"""Text files, written text and WAV clips as the input of `opgraph run`."""

import wave

import numpy as np
import pytest

import opgraph as og


def saved(tmp_path):
    with np.load(tmp_path / "out.npz") as results:
        return {name: array.tolist() for name, array in results.items()}


@pytest.mark.parametrize("data", ["ab\n\n é\x0c \n", "ab\r\n\r\n é\x0c \r\n", "\ufeffab\n\n é\x0c "])
def test_a_text_file_gives_one_string_a_line(opgraph, model, tmp_path, data):
    model(("N",), og.ops.string_length, "string")
    (tmp_path / "lines.txt").write_bytes(data.encode())
    opgraph("run m.opg lines.txt --save out.npz")
    assert saved(tmp_path) == {"y": [2, 0, 5]}


@pytest.mark.parametrize(("shape", "expected"), [((), 9), (("N", 1), [[9]]), (None, [9])])
def test_written_text_is_one_string(opgraph, model, tmp_path, shape, expected):
    model(shape, og.ops.string_length, "string")
    opgraph("run m.opg --input 'x=10 out=10' --save out.npz")
    assert saved(tmp_path) == {"y": expected}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("é".encode("latin-1"), "is not UTF-8"),
        ("a".encode("utf-16-le"), "is not UTF-8"),
        (b"", "is empty"),
        (b"a\nb\n", "takes one string, and lines.txt has 2 lines"),
        (None, "is no file or folder"),
    ],
)
def test_bad_text_is_refused(opgraph, model, tmp_path, data, cause):
    model((), og.ops.string_length, "string")
    if data is not None:
        (tmp_path / "lines.txt").write_bytes(data)
    assert cause in " ".join(opgraph("run m.opg lines.txt", status=1).output.split())


def test_each_clip_of_a_folder_goes_to_the_graphs_decoder(opgraph, model, tmp_path):
    model((), lambda data: og.ops.reduce_max(og.ops.decode_wav(data).samples), "string")
    (tmp_path / "clips").mkdir()
    for name, peak in ("a.wav", 2**14), ("b.WAV", 2**13):
        with wave.open(str(tmp_path / "clips" / name), "wb") as clip:
            clip.setparams((1, 2, 16000, 0, "NONE", ""))
            clip.writeframes(np.int16([0, peak, -5]).tobytes())
    (tmp_path / "clips" / "cut.wav").write_bytes((tmp_path / "clips" / "a.wav").read_bytes()[:-2])
    (tmp_path / "clips" / "notes.txt").write_text("two clips")
    said = " ".join(opgraph("run m.opg clips --save out.npz", status=1).output.split())
    assert saved(tmp_path) == {"a.wav/y": 0.5, "b.WAV/y": 0.25}
    assert "ends before the last of its 3 samples" in said and "Ran 2 clips, and 1 failed" in said
    assert "--input x=clips" in " ".join(opgraph("inspect m.opg").output.split())
