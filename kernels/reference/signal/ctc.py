"""The beam search of connectionist temporal classification."""

from __future__ import annotations

import heapq
import itertools
import math
from dataclasses import dataclass, field

import numpy as np

from opgraph.dtypes import INT64, Array
from opgraph.errors import Error
from opgraph.kernels.reference.reduction import log_softmax


@dataclass(eq=False, slots=True)
class _Prefix:
    """A sequence of labels, with the log probabilities of the paths that spell it and end in a label or a blank."""

    parent: _Prefix | None = None
    label: int = -1
    children: dict[int, _Prefix] = field(default_factory=dict)
    ends_in_label: float = -math.inf
    ends_in_blank: float = -math.inf
    total: float = -math.inf

    def labels(self) -> list[int]:
        labels, prefix = [], self
        while prefix.parent is not None:
            labels.append(prefix.label)
            prefix = prefix.parent
        return labels[::-1]


def ctc_beam_search(logits: Array, lengths: Array, *, width: int, paths: int) -> tuple[Array, Array]:
    steps, batch, classes = logits.shape
    if not classes:
        raise Error("there is no class for the blank")
    if ((lengths < 0) | (lengths > steps)).any():
        raise Error(f"a length is not from 0 to the {steps} steps")
    labels, scores = np.full((paths, batch, steps), -1, INT64), np.full((paths, batch), -np.inf, logits.dtype)
    for item, (frames, length) in enumerate(zip(log_softmax(logits, axis=2).swapaxes(0, 1), lengths, strict=True)):
        beam = [_Prefix(ends_in_blank=0, total=0)]
        for frame in frames[:length]:
            beam = _advanced(beam, frame.astype(float), width)
        for path, prefix in enumerate(beam[:paths]):
            found = prefix.labels()
            labels[path, item, : len(found)], scores[path, item] = found, prefix.total
    return labels, scores


def _advanced(beam: list[_Prefix], frame: Array, width: int) -> list[_Prefix]:
    """Return the likeliest prefixes after one more step, best first."""
    rows, earlier = {prefix: row for row, prefix in enumerate(beam)}, [prefix.total for prefix in beam]
    longer = np.array(earlier)[:, None] + frame[:-1]
    for row, prefix in enumerate(beam):
        if prefix.parent is not None:  # only a blank parts a label from its repetition
            longer[row, prefix.label] = prefix.ends_in_blank + frame[prefix.label]
    present: list[set[int]] = [set() for _ in beam]  # the labels that extend each prefix to another of the beam
    for prefix in beam:
        prefix.ends_in_label += frame[prefix.label]
        if prefix.parent in rows:
            present[rows[prefix.parent]].add(prefix.label)
            prefix.ends_in_label = np.logaddexp(prefix.ends_in_label, longer[rows[prefix.parent], prefix.label])
        prefix.ends_in_blank = prefix.total + frame[-1]
        prefix.total = np.logaddexp(prefix.ends_in_label, prefix.ends_in_blank)

    leaves = _Leaves(width)
    for prefix in beam:
        leaves.add(prefix)
    for row, prefix in enumerate(beam):
        if earlier[row] <= leaves.threshold():
            continue
        for label in sorted(present[row].union(np.flatnonzero(longer[row] > leaves.threshold()).tolist())):
            child = prefix.children.setdefault(label, _Prefix(prefix, label))
            if label in present[row]:
                if child in leaves.dropped:  # as in TensorFlow, one that its parent finds dropped is not extended
                    earlier[rows[child]] = -math.inf
            elif (total := longer[row, label]) > leaves.threshold():
                child.ends_in_blank, child.ends_in_label, child.total = -math.inf, total, total
                leaves.add(child)
    return leaves.best_first()


class _Leaves:
    """The likeliest prefixes so far."""

    def __init__(self, width: int) -> None:
        self._width, self._ages = width, itertools.count(0, -1)
        self._heap: list[tuple[float, int, _Prefix]] = []
        self.dropped: set[_Prefix] = set()

    def threshold(self) -> float:
        return self._heap[0][0] if len(self._heap) == self._width else -math.inf

    def add(self, prefix: _Prefix) -> None:
        heapq.heappush(self._heap, (prefix.total, next(self._ages), prefix))
        if len(self._heap) > self._width:
            self.dropped.add(heapq.heappop(self._heap)[2])

    def best_first(self) -> list[_Prefix]:
        return [prefix for _, _, prefix in sorted(self._heap, reverse=True)]
