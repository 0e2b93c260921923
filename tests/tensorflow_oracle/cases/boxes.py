"""Cropping to boxes, choosing among them and drawing them."""

import math

import numpy as np

from tensorflow_oracle.drawing import NUMBERS, case


def _boxes(d, *shape, dtype="float32"):
    """Some are flipped, empty or partly off the picture, and round ones lie on its edge."""
    boxes = d.uniform((*shape, 4), "float64", -0.2, 0.6) + np.array([0, 0, 0.55, 0.55])
    return (np.round(boxes * 5) / 5 if d.chance(0.5) else boxes).astype(dtype)


def _in_float32(call, results):
    """The boxes and dy are float32, so the further digits of a float64 result mean nothing."""
    assert results[0].dtype == (call.attrs["T"] if call.op.endswith("Image") else "float32")
    return [results[0].astype("float32")]


@case("CropAndResize")
@case("CropAndResizeGradImage", "CropAndResizeGradBoxes", canonical=_in_float32, opaque=False)
def crop_and_resize(d):
    x, count, size = d.array((2, d.int(1, 8), d.int(1, 8), 2), d.choice(NUMBERS)), d.size(), (d.int(1, 7), d.int(1, 7))
    boxes, pictures = _boxes(d, count), d.positions(count, 2, "int32", stray=0.1)
    dy, method = d.array((count, *size, 2)), d.choice([None, "bilinear", "nearest"])
    if d.op.endswith("Boxes"):
        # On a pixel the slope has a corner, and rounding picks the side.
        return d.call(dy, x, boxes + d.uniform(boxes.shape, "float32", -0.05, 0.05), pictures)
    if d.op.endswith("Image"):
        return d.call(dy, boxes, pictures, x.shape, method=method, T=np.dtype(d.choice(["float32", "float64"])))
    return d.call(x, boxes, pictures, size, method=method, extrapolation_value=d.choice([None, -3.0]))


@case("NonMaxSuppression", *(f"NonMaxSuppressionV{version}" for version in range(2, 6)))
def suppression(d):
    version = int(d.op[-1]) if d.op[-1].isdigit() else 1
    dtype, count = d.choice(["float32"] * 3 + ["float16"] * (version > 1)), d.size(most=d.choice([12, 60]))
    overlap, limit = d.choice([0.0, 0.25, 0.5, 0.7, 1.0]), d.int(0, d.choice([8, 40]))
    thresholds = [overlap, d.choice([-math.inf, 0.0, 0.5]), d.choice([0.0, 0.25, 1.0])][: [0, 1, 2, 2, 3][version - 1]]
    attrs = {"iou_threshold": overlap} if version == 1 else {"pad_to_max_output_size": d.flag()} if version > 3 else {}
    scores = d.array(count, dtype, special=version < 5)
    return d.call(_boxes(d, count, dtype=dtype), scores, limit, *(np.array(x, dtype) for x in thresholds), **attrs)


@case("NonMaxSuppressionWithOverlaps")
def suppression_by_table(d):
    count = d.size(most=8)
    return d.call(d.uniform((count, count), "float32", 0, 1), d.array(count), d.int(0, 6), 0.6, -1.0)


@case("CombinedNonMaxSuppression")
def detections(d):
    batch, count, classes = d.size(most=2), d.size(most=8), d.int(1, 3)
    # TensorFlow leaves the order of equal scores open.
    scores = d.uniform((batch, count, classes), "float32", -0.2, 1)
    limits, thresholds = (d.int(1, 4), d.int(1, 8)), (d.choice([0.2, 0.5]), d.choice([-math.inf, 0.3]))
    boxes = _boxes(d, batch, count, d.choice([1, classes]))
    return d.call(boxes, scores, *limits, *thresholds, pad_per_class=d.flag(), clip_boxes=d.flag())


@case("DrawBoundingBoxes", "DrawBoundingBoxesV2")
def outlines(d):
    x = d.array((d.int(1, 2), d.int(1, 7), d.int(1, 7), d.choice([1, 3, 4])), d.choice(["float32", "float16"]))
    colours = [d.array(d.choice([(0, 4), (2, 4), (3, x.shape[-1])]))] if d.op.endswith("V2") else []
    return d.call(x, _boxes(d, len(x), d.choice([0, 1, 3, 12])) * d.choice([1, 2]) - d.choice([0, 0.5]), *colours)
