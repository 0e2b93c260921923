"""Sampling a grid of points from each of some boxes, and the gradients of that."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from opgraph.dtypes import INT64, Array
from opgraph.errors import Error
from opgraph.kernels.reference.windows import Ints


class _Samples(NamedTuple):
    """The samples along one axis of a box that lie on the picture."""

    places: Array  # in the crop
    before: Array  # the pixels on either side
    after: Array
    offsets: Array  # from the pixel before
    pulls: Array  # how far each moves with the box's start, and with its end


def _samples(start: Array, end: Array, length: int, count: int, method: str) -> _Samples:
    # The order of these operations decides whether a sample on the picture's edge rounds to outside it.
    steps, last = np.arange(count, dtype=start.dtype), length - 1
    if count == 1:
        positions, shares = (start + end) * 0.5 * last + steps, steps + 0.5
    else:
        positions, shares = start * last + steps * ((end - start) * last / (count - 1)), steps / (count - 1)
    places = np.flatnonzero((positions >= 0) & (positions <= last))
    positions, pulls = positions[places], np.stack([1 - shares, shares])[:, places] * last
    if method == "nearest":
        positions = np.floor(positions.astype(np.float64) + 0.5).astype(start.dtype)
    before = np.floor(positions)
    return _Samples(places, before.astype(INT64), np.ceil(positions).astype(INT64), positions - before, pulls)


def _grids(
    x: Array, boxes: Array, pictures: Array, size: Ints, method: str
) -> Iterator[tuple[int, _Samples, _Samples]]:
    _, height, width, _ = x.shape
    if height == 0 or width == 0:
        raise Error("an empty picture cannot be cropped")
    if not np.isfinite(boxes).all():
        raise Error("a box has a corner that is not finite")
    if (stray := pictures[(pictures < 0) | (pictures >= len(x))]).size:
        raise Error(f"a box is on picture {stray[0]}, but there are {len(x)}")
    count_down, count_across = size
    for picture, (top, left, bottom, right) in zip(pictures, boxes, strict=True):
        yield (
            picture,
            _samples(top, bottom, height, count_down, method),
            _samples(left, right, width, count_across, method),
        )


def _channels_last(x: Array, layout: str) -> Array:
    return x if layout == "channels_last" else np.moveaxis(x, 1, -1)


def _in_layout(x: Array, layout: str) -> Array:
    return x if layout == "channels_last" else np.moveaxis(x, -1, 1)


def _between(first: Array, second: Array, offsets: Array) -> Array:
    return first + (second - first) * offsets


def _corners(picture: Array, down: _Samples, across: _Samples) -> list[Array]:
    return [
        picture[np.ix_(rows, columns)]
        for rows in (down.before, down.after)
        for columns in (across.before, across.after)
    ]


def crop_and_resize(
    x: Array, boxes: Array, pictures: Array, *, size: Ints, method: str, fill: float, layout: str
) -> Array:
    x = _channels_last(x, layout)
    y = np.full((len(boxes), *size, x.shape[-1]), fill, x.dtype)
    for box, (picture, down, across) in enumerate(_grids(x, boxes, pictures, size, method)):
        if method == "nearest":
            crop = x[picture][np.ix_(down.before, across.before)]
        else:
            top_left, top_right, bottom_left, bottom_right = _corners(x[picture], down, across)
            top = _between(top_left, top_right, across.offsets[:, None])
            bottom = _between(bottom_left, bottom_right, across.offsets[:, None])
            crop = _between(top, bottom, down.offsets[:, None, None])
        y[box][np.ix_(down.places, across.places)] = crop
    return _in_layout(y, layout)


def crop_and_resize_grad(
    dy: Array, x: Array, boxes: Array, pictures: Array, *, method: str, layout: str
) -> tuple[Array, Array]:
    dy, x = _channels_last(dy, layout), _channels_last(x, layout)
    dx, dboxes = np.zeros(x.shape, x.dtype), np.zeros(boxes.shape, boxes.dtype)
    for box, (picture, down, across) in enumerate(_grids(x, boxes, pictures, dy.shape[1:3], method)):
        upstream = dy[box][np.ix_(down.places, across.places)]
        lower, further = down.offsets[:, None, None], across.offsets[:, None]
        for rows, row_shares in (down.before, 1 - lower), (down.after, lower):
            for columns, column_shares in (across.before, 1 - further), (across.after, further):
                np.add.at(dx[picture], np.ix_(rows, columns), upstream * row_shares * column_shares)
        top_left, top_right, bottom_left, bottom_right = _corners(x[picture], down, across)
        slope_down = _between(bottom_left - top_left, bottom_right - top_right, further)
        slope_across = _between(top_right - top_left, bottom_right - bottom_left, lower)
        dboxes[box, 0::2] = down.pulls @ (upstream * slope_down).sum((1, 2))
        dboxes[box, 1::2] = across.pulls @ (upstream * slope_across).sum((0, 2))
    return _in_layout(dx, layout), dboxes
