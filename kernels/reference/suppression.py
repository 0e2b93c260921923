"""Choosing the best of some boxes that overlap."""

import heapq
from collections.abc import Callable

import numpy as np

from opgraph.dtypes import INT32, Array
from opgraph.errors import Error
from opgraph.kernels.reference.precision import widen

# The overlaps of candidates with picked boxes. One side is a single index.
Overlaps = Callable[[Array, Array], Array]


def _intersection_over_union(boxes: Array) -> Overlaps:
    y1, x1, y2, x2 = widen(boxes).T
    top, left, bottom, right = np.minimum(y1, y2), np.minimum(x1, x2), np.maximum(y1, y2), np.maximum(x1, x2)
    areas = (bottom - top) * (right - left)

    def overlaps(a: Array, b: Array) -> Array:
        height = np.maximum(np.minimum(bottom[a], bottom[b]) - np.maximum(top[a], top[b]), 0)
        width = np.maximum(np.minimum(right[a], right[b]) - np.maximum(left[a], left[b]), 0)
        shared = height * width
        return np.where(shared > 0, shared / (areas[a] + areas[b] - shared), 0)

    return overlaps


def _best_first(scores: Array, threshold: Array) -> Array:
    candidates = np.flatnonzero(scores > threshold)
    return candidates[np.argsort(-widen(scores[candidates]), kind="stable")]


def _picked(candidates: Array, overlaps: Overlaps, threshold: Array, limit: int) -> Array:
    picked: list[int] = []
    while len(picked) < limit and len(candidates):
        best, rest = candidates[0], candidates[1:]
        picked.append(best)
        candidates = rest[~(overlaps(rest, best) > threshold)]
    return np.array(picked, INT32)


def _picked_softly(
    candidates: Array, scores: Array, overlaps: Overlaps, sigma: Array, threshold: Array, limit: int
) -> tuple[Array, Array]:
    """A box's score is lowered only when it leads, by the boxes that were picked since it last did."""
    scores, picked = scores.copy(), np.empty(0, INT32)
    queue = [(-scores[index], index, 0) for index in candidates]
    while len(picked) < limit and queue:
        _, index, seen = heapq.heappop(queue)
        shared = overlaps(index, picked[seen:][::-1]).astype(scores.dtype)
        weights = np.exp(-0.5 / sigma * shared * shared).astype(scores.dtype)
        lowered = np.multiply.accumulate(np.concatenate([scores[index : index + 1], weights]))[-1]
        if lowered == scores[index]:
            picked = np.append(picked, index).astype(INT32)
        elif lowered > threshold:
            scores[index] = lowered
            heapq.heappush(queue, (-lowered, index, len(picked)))
    return picked, scores[picked]


def non_max_suppression(
    boxes: Array,
    scores: Array,
    overlap_threshold: Array,
    score_threshold: Array,
    sigma: Array | None,
    *,
    limit: int,
    overlap: str,
) -> tuple[Array, Array]:
    if overlap == "given" and boxes.shape[0] != boxes.shape[1]:
        raise Error("the table of overlaps is not square")
    overlaps: Overlaps = _intersection_over_union(boxes) if overlap == "iou" else lambda a, b: boxes[a, b]
    candidates = _best_first(scores, score_threshold)
    if sigma is not None and sigma > 0:
        return _picked_softly(candidates, scores, overlaps, sigma, score_threshold, limit)
    picked = _picked(candidates, overlaps, overlap_threshold, limit)
    return picked, scores[picked]


def select_detections(
    boxes: Array, scores: Array, overlap_threshold: Array, score_threshold: Array, *, limit: int, limit_per_class: int
) -> tuple[Array, Array, Array, Array]:
    pictures, _, class_count = scores.shape
    boxes = np.broadcast_to(boxes, (*scores.shape, 4))
    kept_boxes, kept_scores = np.zeros((pictures, limit, 4), boxes.dtype), np.zeros((pictures, limit), scores.dtype)
    classes, counts = np.zeros((pictures, limit), INT32), np.zeros(pictures, INT32)
    for picture in range(pictures):
        is_picked = np.zeros(scores.shape[1:], bool)
        for label in range(class_count):
            candidates = _best_first(scores[picture, :, label], score_threshold)
            overlaps = _intersection_over_union(boxes[picture, candidates, label])
            picked = _picked(np.arange(len(candidates)), overlaps, overlap_threshold, min(limit_per_class, limit))
            is_picked[candidates[picked], label] = True
        labels, indexes = np.nonzero(is_picked.T)
        best = _best_first(scores[picture, indexes, labels], score_threshold)[:limit]
        where, count = (picture, indexes[best], labels[best]), len(best)
        kept_boxes[picture, :count], kept_scores[picture, :count] = boxes[where], scores[where]
        classes[picture, :count], counts[picture] = labels[best], count
    return kept_boxes, kept_scores, classes, counts
