"""The beam search of connectionist temporal classification."""

from __future__ import annotations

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
    steps, batch, _ = logits.shape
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
    rows = {prefix: row for row, prefix in enumerate(beam)}
    longer = np.array([prefix.total for prefix in beam])[:, None] + frame[:-1]
    for row, prefix in enumerate(beam):
        if prefix.parent is not None:  # only a blank parts a label from its repetition
            longer[row, prefix.label] = prefix.ends_in_blank + frame[prefix.label]
    for prefix in beam:
        if prefix.parent in rows:
            place = rows[prefix.parent], prefix.label
            prefix.ends_in_label = np.logaddexp(prefix.ends_in_label + frame[prefix.label], longer[place])
            longer[place] = -np.inf
        else:
            prefix.ends_in_label += frame[prefix.label]
        prefix.ends_in_blank = prefix.total + frame[-1]
        prefix.total = np.logaddexp(prefix.ends_in_label, prefix.ends_in_blank)
    totals = np.concatenate([[prefix.total for prefix in beam], longer.ravel()])
    kept = []
    for place in np.argsort(-totals, kind="stable")[:width].tolist():
        if place < len(beam):
            kept.append(beam[place])
        elif totals[place] > -math.inf:
            row, label = divmod(place - len(beam), len(frame) - 1)
            child = beam[row].children.setdefault(label, _Prefix(beam[row], label))
            child.ends_in_blank, child.ends_in_label, child.total = -math.inf, totals[place], totals[place]
            kept.append(child)
    return kept
