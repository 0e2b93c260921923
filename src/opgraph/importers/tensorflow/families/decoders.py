"""Decoders of picture files. As in TensorFlow, the content decides the format, whichever op it is."""

from typing import Any

from opgraph import ops
from opgraph.dtypes import FLOAT32, as_dtype
from opgraph.graph.value import Value
from opgraph.importers.tensorflow.translation import TfNode, Untranslatable, translates


def _settings(node: TfNode) -> dict[str, Any]:
    # These two only let TensorFlow return a part of a damaged file, which is an error here.
    node.ignore("try_recover_truncated", "acceptable_fraction")
    transform = node.attr("dct_method", "") or "INTEGER_FAST"
    if transform not in ("INTEGER_FAST", "INTEGER_ACCURATE"):
        raise Untranslatable(f"dct_method is {transform!r}, not INTEGER_FAST or INTEGER_ACCURATE")
    return {
        "channels": node.attr("channels", 0),
        "shrink": node.attr("ratio", 1),
        "fast": transform == "INTEGER_FAST",
        "smooth": node.attr("fancy_upscaling", True),
    }


@translates("DecodeJpeg", "DecodePng", "DecodeBmp")
def decode_still(node: TfNode, data: Value) -> Value:
    return ops.decode_picture(data, dtype=node.attr("dtype", "uint8"), **_settings(node))


@translates("DecodeAndCropJpeg")
def decode_and_crop(node: TfNode, data: Value, window: Value) -> Value:
    picture = decode_still(node, data)
    return ops.slice(picture, (window[0], window[1], 0), (window[2], window[3], ops.shape_of(picture)[2]))


@translates("DecodeGif")
def decode_frames(node: TfNode, data: Value) -> Value:
    return ops.decode_picture(data, frames="all", **_settings(node) | {"channels": 3})


@translates("DecodeImage")
def decode_any(node: TfNode, data: Value) -> Value:
    dtype, frames = as_dtype(node.attr("dtype", "uint8")), "if_gif" if node.attr("expand_animations", True) else "first"
    picture = ops.decode_picture(data, dtype="uint16" if dtype == FLOAT32 else dtype, frames=frames, **_settings(node))
    return ops.cast(picture, FLOAT32) * (1 / 65535) if dtype == FLOAT32 else picture
