"""Picture files that are damaged or are something else. tests/tensorflow_oracle compares sound ones."""

import io

import numpy as np
import pytest
from PIL import Image

import opgraph as og

PIXELS = np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype="uint8")


def saved(kind, **options):
    file = io.BytesIO()
    Image.fromarray(PIXELS).save(file, kind, **options)
    return file.getvalue()


def decoded(data, **attrs):
    return og.ops.decode_picture(np.array(data, object), **attrs)


@pytest.mark.parametrize("kind", ["PNG", "BMP"])
def test_a_lossless_file_gives_its_pixels(kind):
    np.testing.assert_array_equal(decoded(saved(kind)), PIXELS)


def test_a_camera_file_with_a_preview_and_an_orientation_gives_the_stored_pixels():
    exif = Image.Exif()
    exif[0x0112] = 6
    with_preview = saved("MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))], exif=exif)
    np.testing.assert_array_equal(decoded(with_preview, fast=True), decoded(saved("JPEG"), fast=True))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "BMP"])
def test_half_a_file_is_refused(kind):
    data = saved(kind)
    with pytest.raises(og.Error, match=r"cannot be decoded.*truncated"):
        decoded(data[: len(data) * 3 // 4])


@pytest.mark.parametrize("data", [b"", b"photos/cat.jpg", saved("TIFF")], ids=["empty", "path", "tiff"])
def test_other_data_is_refused(data):
    with pytest.raises(og.Error, match="no JPEG, PNG, GIF, BMP or WebP file"):
        decoded(data)


def test_an_animation_is_refused_where_one_picture_is_expected():
    data = saved("GIF", save_all=True, append_images=[Image.fromarray(255 - PIXELS)])
    assert decoded(data, frames="all").shape == (2, *PIXELS.shape)
    with pytest.raises(og.Error, match="has 2 frames"):
        decoded(data)
