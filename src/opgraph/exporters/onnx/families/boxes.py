"""Choosing the best of some boxes that overlap."""

import math
from collections.abc import Sequence

from opgraph.dtypes import FLOAT32, FLOAT64, INT32
from opgraph.exporters.onnx.mapping import Unexportable, maps
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator
from opgraph.shape_inference.sizes import Size, fresh, maximum
from opgraph.shape_inference.tensor_type import TensorType


def _picks(t: Translator, boxes: Tensor, scores: Tensor, overlap: Tensor, least: Tensor, limit: Size) -> Tensor:
    """Return a row of (picture, class, box) for each pick, from boxes (N, B, 4) and scores (N, C, B)."""
    if boxes.dtype == FLOAT64:
        raise Unexportable("ONNX's NonMaxSuppression does not take float64")
    boxes, scores, overlap, least = (t.converted(x, FLOAT32) for x in (boxes, scores, overlap, least))
    # ONNX takes a threshold from 0 to 1. Below 0 every box overlaps the first.
    most = t.where(overlap < 0, t.minimum(limit, 1), limit)
    thresholds = [t.reshape(x, shape=[1]) for x in (most, t.clip(overlap, low=0, high=1), least)]
    picks = t.NonMaxSuppression(boxes, scores, *thresholds)
    return t.sizes.typed(picks, TensorType(picks.dtype, (fresh(), 3)))


@maps("non_max_suppression", to="NonMaxSuppression, without `sigma` or given overlaps")
def non_max_suppression(
    t: Translator,
    boxes: Tensor,
    scores: Tensor,
    overlap_threshold: Tensor,
    score_threshold: Tensor,
    sigma: Tensor | None,
    *,
    limit: Size,
    overlap: str,
) -> Sequence[Tensor]:
    if overlap != "iou" or (sigma is not None and (sigma.array is None or sigma.array > 0)):
        raise Unexportable("ONNX's NonMaxSuppression is never soft, and takes no table of overlaps")
    picture, table = t.expand_dims(boxes, axis=0), t.expand_dims(scores, axis=(0, 1))
    indexes = t.gather(_picks(t, picture, table, overlap_threshold, score_threshold, limit), 2, axis=1)
    return indexes, t.gather(scores, indexes)


@maps("select_detections", to="NonMaxSuppression, TopK")
def select_detections(
    t: Translator, boxes: Tensor, scores: Tensor, overlap: Tensor, least: Tensor, *, limit: Size, limit_per_class: Size
) -> Sequence[Tensor]:
    (count, anchors, classes), scores = scores.shape, scores.transposed((0, 2, 1))
    own_boxes = t.broadcast_to(boxes.transposed((0, 2, 1, 3)), shape=(count, classes, anchors, 4))
    if boxes.shape[2] == 1:
        picks = _picks(t, t.squeeze(boxes, axis=2), scores, overlap, least, limit_per_class)
    else:  # each class is a picture of its own
        pictures, table = (
            t.reshape(x, shape=(count * classes, *rest))
            for x, rest in ((own_boxes, (anchors, 4)), (scores, (1, anchors)))
        )
        picks = _picks(t, pictures, table, overlap, least, limit_per_class)
    total, stride = classes * anchors, classes * anchors if boxes.shape[2] == 1 else anchors
    places = t.reduce_sum(picks * t.sizes.vector([stride, anchors, 1]), axis=1, keepdims=True)
    flat = t.reshape(scores, shape=[count * total])
    kept = t.scatter_nd(
        t.broadcast_to(t.constant(-math.inf, flat.dtype), shape=flat.shape), places, t.gather_nd(flat, places)
    )
    spare = (0, maximum(limit - total, 0))
    best, chosen = t.apply(
        "top_k", t.pad(t.reshape(kept, shape=(count, total)), -math.inf, widths=[(0, 0), spare]), k=limit
    )
    is_kept = best > -math.inf
    every_box = t.pad(t.reshape(own_boxes, shape=(count, total, 4)), widths=[(0, 0), spare, (0, 0)])
    return (
        t.where(t.expand_dims(is_kept, axis=2), t.gather(every_box, chosen, axis=1, batch_dims=1), 0),
        t.where(is_kept, best, 0),
        t.where(is_kept, t.floor_divide(chosen, maximum(anchors, 1)), 0),
        t.reduce_sum(t.cast(is_kept, dtype=INT32), axis=1),
    )
