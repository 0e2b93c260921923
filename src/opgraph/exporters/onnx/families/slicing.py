"""Slices and padding."""

from typing import Any, NamedTuple

from opgraph.dtypes import BOOL, INT32, STRING
from opgraph.exporters.onnx.mapping import Unexportable, maps
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator
from opgraph.shape_inference.sizes import Shape, Size, maximum, minimum, symbols_of
from opgraph.shape_inference.windows import Pairs

_END, _START = 1 << 60, -1 << 60  # past the last element of any axis, and before the first


class _Entry(NamedTuple):
    """One entry of a subscript."""

    axis: int
    word: str
    start: Size
    stop: Size
    step: Size


def _sliced(t: Translator, x: Tensor, axes: list[int], starts: Any, ends: Any, steps: list[Size]) -> Tensor:
    if not axes:
        return x
    by = None if all(step == 1 for step in steps) else steps
    return x.restored(t.Slice(x.stored, starts, ends, [x.place(axis) for axis in axes], by))


@maps("slice", to="Slice", widens=False)
def slice_(t: Translator, x: Tensor, *, start: Shape, size: Shape, step: Shape) -> Tensor:
    axes = [axis for axis in range(len(size)) if (start[axis], size[axis], step[axis]) != (0, x.shape[axis], 1)]
    steps = [step[axis] for axis in axes]
    ends = t.sizes.vector([start[axis] + size[axis] * step[axis] for axis in axes])
    if any((by > 0) is not True for by in steps):
        ends = t.where(ends < 0, _START, ends)  # a negative end would count from the back
    return _sliced(t, x, axes, [start[axis] for axis in axes], ends, steps)


@maps("flip", to="Slice", widens=False)
def flip(t: Translator, x: Tensor, *, axis: Shape) -> Tensor:
    count = len(axis)
    return _sliced(t, x, [int(each) for each in axis], [-1] * count, [_START] * count, [-1] * count)


@maps("subscript", to="Slice, Gather, Unsqueeze", widens=False)
def subscript(t: Translator, x: Tensor, *, form: str, start: Shape, stop: Shape, step: Shape) -> Tensor:
    words = form.split()
    entries = [_Entry(*entry) for entry in zip(_axes(words, "new"), words, start, stop, step, strict=True)]
    if cuts := [entry for entry in entries if ":" in entry.word and (entry.word, entry.step) != (":", 1)]:
        x = _sliced(t, x, [cut.axis for cut in cuts], *_bounds(t, x, cuts), [cut.step for cut in cuts])
    # From the inside out, so that no axis moves before its turn.
    for entry in sorted((entry for entry in entries if entry.word == "a"), key=lambda entry: -abs(entry.axis)):
        x = t.gather(x, entry.start, axis=entry.axis)  # ONNX's takes a negative index too
    return t.expand_dims(x, axis=[axis for axis, word in zip(_axes(words, "a"), words, strict=True) if word == "new"])


def _bounds(t: Translator, x: Tensor, cuts: list[_Entry]) -> tuple[Tensor, Tensor]:
    def pick(cut: _Entry, forward: int, backward: int) -> Size:
        is_forward = minimum(maximum(cut.step, 0), 1)
        return is_forward * forward + (1 - is_forward) * backward

    starts = t.sizes.vector([cut.start if "a" in cut.word else pick(cut, 0, -1) for cut in cuts])
    ends = t.sizes.vector([cut.stop if "b" in cut.word else pick(cut, _END, _START) for cut in cuts])
    if any("a" in cut.word and (cut.step > 0) is not True and (cut.start >= 0) is not True for cut in cuts):
        # Backwards from before the axis, Python takes nothing and ONNX the first element.
        lengths = t.Gather(t.shape_of(x), [cut.axis for cut in cuts])
        ends = t.where((t.sizes.vector([cut.step for cut in cuts]) < 0) & (starts < -lengths), 0, ends)
    return starts, ends


def _axes(words: list[str], skipped: str) -> list[int]:
    """Return the axis of each word, from the back after an ellipsis, when one kind of word has no axis."""
    gap = words.index("...") if "..." in words else len(words)
    counts = [word != skipped for word in words]
    return [sum(counts[:place]) if place <= gap else -sum(counts[place:]) for place in range(len(words))]


def padded(t: Translator, x: Tensor, widths: Pairs, fill: Any = None, mode: str | None = None) -> Tensor:
    """Add ONNX's Pad, which crops where a width is negative."""
    if all(pair == (0, 0) for pair in widths):
        return x
    stored = [widths[axis] for axis in x.order or range(len(widths))]
    return x.restored(t.Pad(x.stored, [pair[end] for end in (0, 1) for pair in stored], fill, mode=mode))


@maps("pad", to="Pad, or Gather for a symmetric image")
def pad(t: Translator, x: Tensor, fill: Tensor | None, *, widths: Pairs, mode: str) -> Tensor:
    if mode == "constant":
        return padded(t, x, tuple(widths), fill)
    if mode == "reflect":
        return padded(t, x, tuple(widths), mode=mode)
    for axis, (before, after) in enumerate(widths):
        if (before, after) != (0, 0):
            places = t.progression(-before, 1, count=before + x.shape[axis] + after)
            places = t.maximum(places, -1 - places)
            x = t.gather(x, t.minimum(places, 2 * x.shape[axis] - 1 - places), axis=axis)
    return x


@maps("unslice", to="Pad or ScatterElements")
def unslice(t: Translator, x: Tensor, *, shape: Shape, start: Shape, step: Shape) -> Tensor:
    if x.dtype == STRING:
        raise Unexportable("ONNX cannot add strings into place")
    x = t.converted(x, INT32) if x.dtype == BOOL else x
    widths = []
    for axis, (length, first, by) in enumerate(zip(shape, start, step, strict=True)):
        # The start of an empty slice may be anything.
        if by == 1 and (x.shape[axis] > 0) is True and not symbols_of([first]):
            widths.append((first, length - first - x.shape[axis]))
        else:
            widths.append((0, 0))
            places = t.progression(first, by, count=x.shape[axis])
            x = t.gather_grad(x, places, shape=(*x.shape[:axis], length, *x.shape[axis + 1 :]), axis=axis)
    return padded(t, x, tuple(widths))
