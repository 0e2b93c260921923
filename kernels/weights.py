"""Tells the weights whose plain sums have a property that users rely on, and that a rewrite would lose."""

import numpy as np

from opgraph.dtypes import Array
from opgraph.kernels.constants import Constant

DEEPEST_BYTE_PRODUCT = (1 << 31) // (255 * 255)  # the most products of centred bytes whose sum always fits int32
_FINEST_FRACTION = 256  # halves, quarters and the like add up as exactly as whole numbers do


def has_whole_filter(weights: Constant, axis: int) -> bool:
    """Return whether some filter along the axis sums whole numbers without rounding. One of zeros does not count."""
    return weights.form(("has whole filter", axis), lambda values: any_is_whole(np.moveaxis(values, axis, 0)))


def any_is_whole(filters: Array) -> bool:
    """The same for an array, with the filters along its first axis."""
    if not filters.size:
        return False
    # The first weight rules out nearly every trained filter, so the others need not be read.
    within = tuple(range(1, filters.ndim))
    likely = filters[_is_whole(filters.T[(0,) * len(within)])]
    return bool((_is_whole(likely).all(within) & likely.any(within)).any())


def _is_whole(values: Array) -> Array:
    fractions = np.modf(values)[0] * _FINEST_FRACTION
    return np.asarray(fractions == np.rint(fractions))
