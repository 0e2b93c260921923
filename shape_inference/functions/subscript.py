"""What NumPy's basic indexing takes from each axis."""

from typing import NamedTuple

from opgraph.shape_inference.rules import require
from opgraph.shape_inference.sizes import Shape, Size, equal, fresh, maximum, minimum
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import UNDECIDED, NotKnownYet, all_of, negated

WORDS = ("a", "a:b", "a:", ":b", ":", "new", "...")


class Cut(NamedTuple):
    """The arguments of `slice` for one axis."""

    start: Size
    size: Size
    step: Size


def subscript(x: TensorType, *, form: str, start: Shape, stop: Shape, step: Shape) -> Shape:
    return cuts(x.sizes, form, start, stop, step)[1]


def cuts(shape: Shape, form: str, start: Shape, stop: Shape, step: Shape) -> tuple[list[Cut], Shape]:
    """Return the cut of each axis, and the shape of the result."""
    words = form.split()
    well_formed = set(words) <= set(WORDS) and words.count("...") <= 1
    require("well_formed", well_formed and len(words) == len(start) == len(stop) == len(step), f"form = {form!r}")
    spare = len(shape) - sum(word not in ("new", "...") for word in words)
    require("enough_axes", spare >= 0, f"form = {form!r}, and the rank is {len(shape)}")
    entries = list(zip(words, start, stop, step, strict=True))
    if "..." not in words:
        entries.append(("...", 0, 0, 1))
    lengths = iter(shape)
    taken: list[Cut] = []
    result: list[Size] = []
    for word, first, last, by in entries:
        if word == "new":
            result.append(1)
        elif word == "a":
            length = next(lengths)
            require("index_in_range", all_of([first >= -length, first < length]), f"{first} is outside 0:{length}")
            taken.append(Cut(first % maximum(length, 1) if (first >= 0) is not True else first, 1, 1))
        else:
            for _ in range(spare if word == "..." else 1):
                taken.append(_cut(next(lengths), word, first, last, 1 if word == "..." else by))
                result.append(taken[-1].size)
    return taken, tuple(result)


def _cut(length: Size, word: str, start: Size, stop: Size, step: Size) -> Cut:
    require("steps_not_zero", negated(equal(step, 0)), "one has")

    def bound(position: Size, low: Size, high: Size) -> Size:
        if (is_from_end := position < 0) is UNDECIDED and position == -length and low == 0:
            return 0  # x[-n:] is all n elements, even if there are none
        return maximum(position + length, low) if is_from_end else minimum(position, high)

    try:
        if step > 0:
            first = bound(start, 0, length) if "a" in word else 0
            span = (bound(stop, 0, length) if "b" in word else length) - first
        else:
            first = bound(start, -1, length - 1) if "a" in word else length - 1
            span = first - (bound(stop, -1, length - 1) if "b" in word else -1)
        stride = step if step > 0 else -step
    except NotKnownYet:
        return Cut(fresh(), fresh(), step)
    return Cut(maximum(first, 0), (maximum(span, 0) + stride - 1) // stride, step)
