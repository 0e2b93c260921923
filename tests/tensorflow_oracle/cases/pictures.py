"""Colours, and picture files."""

import io

import numpy as np
from PIL import Image, PngImagePlugin

from tensorflow_oracle.drawing import FLOATS, case

_STRICT_ON_WEBP = "WebP only supports uint8|channels requested does not match"


def _colours(d, dtype, least_rank=0):
    x = d.uniform((*d.shape(least_rank, 3, most=3), 3), "float64", *d.choice([(0, 1), (0, 1), (0, 255), (-1, 1)]))
    return (np.round(x * 2) / 2 if d.chance(0.3) else x).astype(dtype)


@case("RGBToHSV", "HSVToRGB")
def colour_space(d):
    return d.call(_colours(d, d.choice(FLOATS)))


@case("AdjustHue", "AdjustSaturation", "AdjustContrastv2")
def adjustment(d):
    return d.call(_colours(d, d.choice(["float32", "float32", "float16"]), 2), d.uniform((), "float32", -1, 2))


@case("AdjustContrast")
def contrast_within(d):
    return d.call(d.array(d.shape(3, 4, least=1), d.choice(["float32", "uint8", "int32"])), 1.5, -1.0, 4.0)


def _picture(d, mode, size):
    noise = Image.fromarray(d.positions((size[1], size[0], 4), 256).astype("uint8"))
    if mode == "I;16":
        return Image.fromarray(d.positions(size[::-1], 65536).astype("uint16"))
    return noise.convert("RGB").quantize(d.choice([4, 40])) if mode == "P" else noise.convert(mode)


def _file(d, kind, least=1, low_depths=True):
    size, file, options = (d.int(least, 19), d.int(least, 19)), io.BytesIO(), {}
    modes = {"JPEG": ["L", "RGB", "RGB", "RGB", "CMYK"], "PNG": ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"]}
    modes["WEBP"] = ["RGB", "RGBA"]
    mode = d.choice(modes.get(kind, ["P"] if kind == "GIF" else ["L", "RGB"]))
    mode = "L" if mode in ("1", "P") and not low_depths else mode
    if kind == "JPEG":
        options = {
            "quality": d.int(30, 100),
            "progressive": d.chance(0.3),
            "subsampling": d.int(0, 2) * (mode == "RGB"),
        }
    if kind == "WEBP":
        options = {"lossless": d.chance(0.5)}
    if kind == "PNG":
        options = {"pnginfo": PngImagePlugin.PngInfo()}
        for chunk in d.choice([[], [], [(b"sRGB", b"\0")], [(b"gAMA", (55000).to_bytes(4))]]):
            options["pnginfo"].add(*chunk)
    if mode in ("P", "L") and kind in ("PNG", "GIF") and d.chance(0.4):
        options["transparency"] = 1
    if kind == "GIF" and d.chance(0.5):
        options |= {"save_all": True, "append_images": [_picture(d, mode, size) for _ in range(2)]}
    _picture(d, mode, size).save(file, kind, **options)
    return file.getvalue() if d.chance(0.95) else file.getvalue()[:30]


@case("DecodeJpeg")
def jpeg(d):
    attrs = {"ratio": d.choice([None, None, 2, 4, 8]), "channels": d.choice([None, 1, 3])}
    attrs |= d.choice([{}, {}, {"dct_method": "INTEGER_ACCURATE"}, {"fancy_upscaling": False}])
    return d.call(_file(d, d.choice(["JPEG"] * 9 + ["PNG"]), least=attrs["ratio"] or 1), **attrs)


@case("DecodePng")
def png(d):
    channels, dtype = d.choice([None, 1, 3, 4]), d.choice([None, np.dtype("uint16")])
    # To a file of fewer than 8 bits, TensorFlow adds an alpha channel that is nearly transparent.
    return d.call(_file(d, "PNG", low_depths=channels != 4), channels=channels, dtype=dtype)


@case("DecodeGif")
def gif(d):
    return d.call(_file(d, "GIF"))


@case("DecodeBmp")
def bmp(d):
    return d.call(_file(d, "BMP"), channels=d.choice([None, 3, 4]))


@case("DecodeImage", lenient=_STRICT_ON_WEBP)
def any_picture(d):
    data, dtype = _file(d, d.choice(["JPEG", "PNG", "GIF", "BMP", "WEBP"])), d.choice(["uint8", "uint16", "float32"])
    return d.call(data, channels=d.choice([None, 3]), dtype=np.dtype(dtype), expand_animations=d.flag())


@case("ImageProjectiveTransformV2", "ImageProjectiveTransformV3")
def warp(d):
    method = d.choice(["NEAREST", "BILINEAR"])
    x = d.array(d.shape(4, 4, least=1, most=5), d.choice(["float32", "uint8"]) if method == "NEAREST" else "float32")
    transforms = d.uniform((d.choice([1, len(x)]), 8), "float32", -1, 1) * np.float32([2, 1, 9, 1, 2, 9, 0.1, 0.1])
    mode, fill = d.choice([None, "REFLECT", "WRAP", "NEAREST"]), [3.5] * d.op.endswith("V3")
    return d.call(x, transforms, [d.int(1, 5), d.int(1, 5)], *fill, interpolation=method, fill_mode=mode)


@case("DecodeWebP", lenient=_STRICT_ON_WEBP)
def webp(d):
    return d.call(_file(d, "WEBP"), channels=d.choice([None, None, 3, 4]))
