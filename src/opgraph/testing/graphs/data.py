"""Pictures that are hard on a rewrite. Each function spoils an ordinary one, whose channels are last."""

from collections.abc import Callable, Mapping

import numpy as np

from opgraph.dtypes import Array

Random = np.random.Generator


def _area(picture: Array, random: Random) -> tuple[slice, ...]:
    """Return a box that spans half of each spatial axis."""
    starts = [(random.integers(length // 2 + 1), (length + 1) // 2) for length in picture.shape[1:-1]]
    return slice(None), *(slice(start, start + length) for start, length in starts)


def with_hole(picture: Array, random: Random) -> Array:
    picture[_area(picture, random)] = 0
    return picture


def with_flat_area(picture: Array, random: Random) -> Array:
    picture[_area(picture, random)] = random.integers(-255, 256, picture.shape[-1])
    return picture


def whole_numbers(picture: Array, random: Random) -> Array:
    return with_flat_area(np.rint(picture * 20), random)


def with_outliers(picture: Array, random: Random) -> Array:
    """A filler for missing pixels, in all the channels or in one."""
    chosen = random.random(picture.shape[:-1]) < 0.03
    picture[chosen, : random.choice([1, picture.shape[-1]])] = random.choice([-1e20, -9999, 1e9])
    return picture


def wide_range(picture: Array, random: Random) -> Array:
    """Sizes that fall tenfold with each step along an axis, and now and then start again."""
    steps = np.indices(picture.shape)[random.integers(1, picture.ndim)]
    return np.asarray(picture * 10.0 ** (6 - steps % 13))


HARSH_DATA: Mapping[str, Callable[[Array, Random], Array]] = {
    spoil.__name__: spoil for spoil in (with_hole, with_flat_area, whole_numbers, with_outliers, wide_range)
}
