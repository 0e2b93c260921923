import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import opgraph as og
from opgraph import ops

OPEN = ("N", "H", "W", 3)


@pytest.fixture
def fed(opgraph):
    """Returns what a model that passes its input on makes of a.png."""

    def run(options=""):
        opgraph(f"run m.opg a.png --save y.npy {options}")
        return np.load("y.npy")

    return run


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that a session is fed."""
    sizes, run = [], og.Session.run

    def counting(session, feeds):
        sizes.append(len(*feeds.values()))
        return run(session, feeds)

    monkeypatch.setattr(og.Session, "run", counting)
    return sizes


def grey(pixels):
    return np.asarray(Image.fromarray(pixels).convert("L"))


@pytest.mark.parametrize(
    ("shape", "options", "arranged"),
    [
        (OPEN, "", lambda p: p[None]),
        (None, "", lambda p: p[None]),
        (("N", 3, "H", "W"), "", lambda p: p.transpose(2, 0, 1)[None]),
        ((1, 3, 4, 6), "--bgr", lambda p: p.transpose(2, 0, 1)[None, ::-1]),
        (("H", "W", 3), "", lambda p: p),
        ((3, 4, 6), "", lambda p: p.transpose(2, 0, 1)),
        (("N", 4, 6, 1), "", lambda p: grey(p)[None, ..., None]),
        (("N", 4, 6), "--layout NHW", lambda p: grey(p)[None]),
        ((4, 6), "--layout HW", grey),
        (("N", 24), "", lambda p: grey(p).reshape(1, 24)),
        (("N", 72), "", lambda p: p.reshape(1, 72)),
        ((5, 4, 6, 3), "", lambda p: p[None]),
        (("N", "H", "W", 4), "", lambda p: np.dstack([p, np.full((4, 6), 255, "uint8")])[None]),
    ],
)
def test_a_picture_takes_the_inputs_layout_and_dtype(model, picture, fed, shape, options, arranged):
    model(shape, dtype="uint8")
    wanted = arranged(picture("a.png"))
    np.testing.assert_array_equal(fed(options), wanted, strict=True)


def test_open_channels_are_those_that_the_weights_take(model, picture, fed):
    model(None, lambda x: ops.conv(x, np.ones((1, 1, 1, 1), "float32"), layout="channels_last"))
    wanted = grey(picture("a.png"))
    np.testing.assert_array_equal(fed()[0, ..., 0], wanted)


@pytest.mark.parametrize("shape", [None, ("N", 6)])
def test_a_reshape_tells_the_size_and_never_cuts_a_picture_up(model, picture, fed, shape):
    model(shape, lambda x: ops.reshape(x, (-1, 2, 3, 1)))
    wanted = Image.fromarray(grey(picture("a.png"))).resize((3, 2), Image.Resampling.BILINEAR)
    np.testing.assert_array_equal(fed(), np.asarray(wanted, "float32").reshape(1, 2, 3, 1), strict=True)


def test_resize_scale_mean_and_std(model, fed):
    model(OPEN)
    Image.new("RGB", (9, 7), (255, 102, 0)).save("a.png")
    result = fed("--resize 2x3 --bgr --scale 1/255 --mean 0.5,0.2,0 --std 0.5,0.1,4")
    np.testing.assert_allclose(result, np.broadcast_to([-1, 2, 0.25], (1, 2, 3, 3)), rtol=1e-5)


def test_a_picture_is_turned_upright(model, picture, fed):
    model(OPEN)
    pixels, exif = picture("a.png"), Image.Exif()
    exif[0x0112] = 6  # the camera was turned: a viewer rotates the picture clockwise
    Image.fromarray(np.rot90(pixels)).save("a.png", exif=exif)
    np.testing.assert_array_equal(fed()[0], pixels)


@pytest.mark.parametrize(
    ("mode", "colour", "format_", "wanted"),
    [
        ("L", 7, "PNG", (7, 7, 7)),
        ("1", 1, "BMP", (255, 255, 255)),
        ("P", (10, 20, 30), "GIF", (10, 20, 30)),
        ("RGBA", (10, 20, 30, 255), "PNG", (10, 20, 30)),
        ("RGBA", (10, 20, 30, 0), "PNG", (255, 255, 255)),
        ("LA", (0, 51), "PNG", (204, 204, 204)),
        ("CMYK", (255, 0, 0, 0), "TIFF", (0, 255, 255)),
        ("I;16", 257 * 100, "PNG", (100, 100, 100)),
        ("I;16", 257 * 100, "PPM", (100, 100, 100)),
    ],
)
def test_every_kind_of_pixel(model, fed, mode, colour, format_, wanted):
    model(OPEN)
    Image.new(mode, (2, 2), colour).save("a.png", format_)
    assert tuple(fed()[0, 0, 0]) == wanted


@pytest.mark.parametrize(("dtype", "step"), [("uint8", 1), ("uint16", 257)])
def test_a_tiff_in_which_zero_is_white(model, fed, dtype, step):
    model(OPEN)
    Image.fromarray(np.array([[0, 55 * step]], dtype)).save("a.png", "TIFF")
    black_is_zero = bytes.fromhex("0601 0300 01000000 01")
    Path("a.png").write_bytes(Path("a.png").read_bytes().replace(black_is_zero, black_is_zero[:-1] + b"\0"))
    assert fed()[0, 0, :, 0].tolist() == [255, 200]


def test_a_pipe_in_a_folder_is_passed_over(opgraph, model, picture):
    model(OPEN)
    picture("photos/a.png")
    os.mkfifo("photos/z.png")
    assert "Passing over z.png, which is not a regular file" in opgraph("run m.opg photos").stderr


def test_a_string_input_gets_the_files_bytes(opgraph, model, picture, fed):
    model((), lambda data: ops.decode_picture(data, channels=3), "string")
    pixels = picture("a.png")
    np.testing.assert_array_equal(fed(), pixels)
    assert "as they are" in opgraph("run m.opg a.png --scale 2", status=1).stderr


def test_a_folder_as_people_have_them(opgraph, model, picture):
    model(OPEN)
    names = {"cat.JPG": 4, "cat.png": 4, "a b/=kát\u202f1.Jpeg": 9, "a b/cat.png": 4, "z.png": 4}
    pixels = {name: picture(f"my photos/{name}", height) for name, height in names.items()}
    for stray in "notes.txt", "._cat.JPG", "empty.jpg", "phone.HEIC":
        Path("my photos", stray).touch()
    Path("my photos/cut.png").write_bytes(Path("my photos/z.png").read_bytes()[:60])
    told = opgraph("run m.opg 'my photos' --save y.npz", status=1).stderr
    for words in (
        "notes.txt",
        "Failed: empty.jpg",
        "Failed: cut.png",
        "Failed: phone.HEIC",
        "Ran 5 pictures, and 3 failed",
    ):
        assert words in told
    saved = np.load("y.npz")
    assert sorted(saved) == sorted(f"{name}/y" for name in names)
    for name, wanted in pixels.items():
        np.testing.assert_array_equal(saved[f"{name}/y"], wanted[None])


def test_two_folders_with_the_same_names(opgraph, model, picture):
    model(OPEN)
    picture("cats/1.png"), picture("dogs/1.png")
    opgraph("run m.opg cats dogs cats/1.png --save y.npz")
    assert list(np.load("y.npz")) == ["cats/1.png/y", "dogs/1.png/y"]


@pytest.mark.parametrize(
    ("shape", "function", "alone", "sizes"),
    [
        (OPEN, lambda x: x * 2, lambda p: p * 2, [3, 1, 1, 1, 3, 1]),
        ((2, 4, 6, 3), lambda x: x * 2, lambda p: p * 2, [2] * 6),
        (OPEN, lambda x: x - ops.reduce_mean(x, 0), np.zeros_like, [3, *[1] * 7]),
        (OPEN, lambda x: ops.reshape(x, (-1, 3)), lambda p: p.reshape(-1, 3), [1] * 7),
    ],
    ids=["independent rows", "a fixed batch", "rows that mix", "no row for each"],
)
def test_each_picture_gets_what_it_would_get_alone(opgraph, model, picture, batches, shape, function, alone, sizes):
    model(shape, function)
    pixels = [picture(f"photos/{number}.png")[None].astype("float32") for number in range(7)]
    opgraph("run m.opg photos --batch 3 --save y.npz")
    for number, each in enumerate(pixels):
        np.testing.assert_array_equal(np.load("y.npz")[f"{number}.png/y"], alone(each), strict=True)
    assert batches == sizes


def test_a_picture_that_the_model_refuses_stops_no_other(opgraph, model, picture):
    model(OPEN, lambda x: ops.max_pool(x, 3, layout="channels_last", cover_all=False))
    picture("photos/large.png"), picture("photos/small.png", 2), picture("photos/small too.png", 2)
    assert "Failed: small.png  max_pool" in opgraph("run m.opg photos --save y.npz", status=1).stderr
    assert list(np.load("y.npz")) == ["large.png/y"]


def test_saved_results_can_be_expected(opgraph, model, picture):
    model(OPEN)
    picture("photos/a.png"), picture("photos/more/b.png")
    opgraph("run m.opg photos --save y.npz")
    opgraph("run m.opg photos --expect y.npz")
    picture("photos/more/b.png")
    assert opgraph("run m.opg photos --expect y.npz", status=1).stdout.startswith("more/b.png  y:0 is the first")
    assert "not among the pictures" in opgraph("run m.opg photos/a.png --expect y.npz", status=1).stderr


@pytest.mark.parametrize(
    ("shape", "line", "message"),
    [
        (("N", 8, 8, 3), "a.png --resize 4", "--resize cannot make H 4"),
        (("N", 8, 8, 7), "a.png", "not the shape of a picture"),
        (("N", 25), "a.png", "4x6 pixels are not 25 values"),
        (OPEN, "a.png --scale 1/255", "cannot hold the pixels"),
        (OPEN, "a.png --mean 1,2", "--mean has 2 numbers"),
        (OPEN, "a.png --std 0", "cannot be 0"),
        (OPEN, "a.png --top 1", "no output is a row of scores"),
        (OPEN, "empty", "there are no pictures in empty"),
        (OPEN, "absent", "is no file or folder"),
        (OPEN, "float.tif", "32-bit pixels"),
    ],
)
def test_a_mistake_keeps_the_earlier_results(opgraph, model, picture, shape, line, message):
    model(shape, dtype="uint8")
    picture("a.png")
    Image.new("F", (2, 2), 0.5).save("float.tif")
    Path("empty").mkdir()
    Path("y.npz").write_text("earlier")
    assert message in opgraph(f"run m.opg {line} --save y.npz", status=1).stderr
    assert Path("y.npz").read_text() == "earlier"
