"""Ops on the bits of integers."""

from functools import partial

import numpy as np

from opgraph.exporters.onnx.families.elementwise import pointwise
from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator

_UNSIGNED = np.dtype("uint64")  # BitShift takes no signed type

for _word in ("and", "or", "xor"):
    _op_type = f"Bitwise{_word.title()}"
    maps(f"bitwise_{_word}", to=_op_type, widens=False)(partial(pointwise, _op_type))


def _shifted(t: Translator, x: Tensor, y: Tensor, direction: str) -> Tensor:
    places = t.minimum(t.maximum(y, 0), 8 * x.dtype.itemsize - 1)
    moved = pointwise("BitShift", t, t.cast(x, dtype=_UNSIGNED), t.cast(places, dtype=_UNSIGNED), direction=direction)
    return t.converted(moved, x.dtype)


@maps("shift_left", to="BitShift", widens=False)
def shift_left(t: Translator, x: Tensor, y: Tensor) -> Tensor:
    return _shifted(t, x, y, "LEFT")


@maps("shift_right", to="BitShift", widens=False)
def shift_right(t: Translator, x: Tensor, y: Tensor) -> Tensor:
    if x.dtype.kind == "u":
        return _shifted(t, x, y, "RIGHT")
    sign = -t.cast(x < 0, dtype=x.dtype)  # a negative number moves as its complement does
    return t.bitwise_xor(_shifted(t, t.bitwise_xor(x, sign), y, "RIGHT"), sign)
