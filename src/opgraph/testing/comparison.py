"""Whether two results are the same but for rounding."""

from typing import Any

import numpy as np

from opgraph.dtypes import BFLOAT16, COMPLEX, FLOAT16, FLOAT32, FLOAT64, FLOATS, Array
from opgraph.shape_inference.tensor_type import TensorType

TOLERANCES = {FLOAT64: 1e-11, FLOAT32: 2e-5, FLOAT16: 4e-3, BFLOAT16: 3e-2}


def as_real(array: Array) -> Array:
    """Return complex numbers as pairs along one more axis, and anything else as it is."""
    return np.stack([array.real, array.imag], -1) if array.dtype in COMPLEX else array


def difference(
    got: Array,
    expected: Array,
    tolerance: float | None = None,
    *,
    each_alone: bool = False,
    least: float = 1,
    slack: Any = 0,
) -> str | None:
    """Describe the first difference, if there is one. NaN and infinities must stand in the same places.

    A sum may cancel, so an error counts against the largest expected value, or with `each_alone` against its own,
    and against `least` if that is more.
    `slack` is an error that is allowed in any case, for all elements or for each. Where it is infinite, anything is.
    """
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        return f"{TensorType.of(got)}, not {TensorType.of(expected)}"
    got, expected = as_real(got), as_real(expected)
    if expected.dtype in FLOATS:
        a, b = got.astype(FLOAT64), expected.astype(FLOAT64)
        sizes = np.where(np.isfinite(b), np.abs(b), 0)
        scale = np.maximum(sizes if each_alone else sizes.max(initial=0), least)
        with np.errstate(invalid="ignore"):
            close = np.abs(a - b) <= np.maximum((tolerance or TOLERANCES[expected.dtype]) * scale, slack)
        wrong = ~(close | (a == b) | (np.isnan(a) & np.isnan(b)))
    else:
        wrong = np.asarray(got != expected)
    wrong &= np.isfinite(slack)
    if not wrong.any():
        return None
    place = tuple(np.argwhere(wrong)[0].tolist())
    return f"{got[place]} at {place}, not {expected[place]} ({wrong.sum()} of {wrong.size} elements differ)"
