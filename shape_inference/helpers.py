"""The functions that a declaration's expressions may call. Their docstrings go into the op reference."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from opgraph.dtypes import BY_NAME
from opgraph.shape_inference import sizes, windows
from opgraph.shape_inference.sizes import Expression, Shape, Size, equal
from opgraph.shape_inference.truth import Truth, all_of, any_of
from opgraph.shape_inference.windows import Pairs

Axes: TypeAlias = Shape | Size | None


def _listed(axes: Axes) -> Shape:
    return () if axes is None else axes if isinstance(axes, tuple) else (axes,)


def _aligned(shapes: tuple[Shape, ...]) -> Iterator[Shape]:
    rank = max(map(len, shapes))
    return zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)


def positions(axes: Axes, rank: int) -> list[int]:
    """Return axes that are in range, counted from the front."""
    return [int(axis) % rank for axis in _listed(axes)]


def broadcastable(*shapes: Shape) -> Truth:
    """Whether the shapes broadcast against each other, as in NumPy."""
    return all_of(
        any_of([equal(a, b), equal(a, 1), equal(b, 1)])
        for column in _aligned(shapes)
        for place, a in enumerate(column)
        for b in column[:place]
    )


def broadcast(*shapes: Shape) -> Shape:
    """The shape to which they broadcast."""
    return tuple(sizes.broadcast(*column) for column in _aligned(shapes))


def stretches(source: Shape, target: Shape) -> Truth:
    """Whether the first shape broadcasts to the second."""
    pairs = zip(reversed(source), reversed(target), strict=False)
    return len(source) <= len(target) and all_of(any_of([equal(a, b), equal(a, 1)]) for a, b in pairs)


def in_range(axes: Axes, rank: int) -> Truth:
    """Whether a tensor of this rank has the axes, where -1 is the last."""
    return all_of(all_of([axis >= -rank, axis < rank]) for axis in _listed(axes))


def distinct(axes: Axes, rank: int) -> Truth:
    """Whether no axis is named twice."""
    return len({axis + rank if axis < 0 else axis for axis in map(int, _listed(axes))}) == len(_listed(axes))


def reduced(shape: Shape, axes: Axes, keepdims: bool) -> Shape:
    """The shape without the axes (all of them for None), or with size 1 in their place."""
    gone = range(len(shape)) if axes is None else positions(axes, len(shape))
    return tuple(1 if axis in gone else size for axis, size in enumerate(shape) if keepdims or axis not in gone)


def joined(*shapes: Shape) -> Shape:
    """The runs one after another."""
    return tuple(size for shape in shapes for size in shape)


def padded(shape: Shape, widths: Pairs) -> Shape:
    """Each size with its (before, after) pair added."""
    return tuple(size + before + after for size, (before, after) in zip(shape, widths, strict=True))


def cropped(shape: Shape, widths: Pairs) -> Shape:
    """Each size with its (before, after) pair taken off."""
    return tuple(size - before - after for size, (before, after) in zip(shape, widths, strict=True))


def mirrors(shape: Shape, widths: Pairs, skip_edge: bool) -> Truth:
    """Whether each axis is long enough to fill its padding with its mirror image."""
    limits = ((width, size - int(skip_edge)) for size, pair in zip(shape, widths, strict=True) for width in pair)
    return all_of(any_of([equal(width, 0), width <= limit]) for width, limit in limits)


def inside(shape: Shape, start: Shape, count: Shape, step: Shape) -> Truth:
    """Whether `count` elements from `start`, `step` apart, all lie in the shape."""
    return all_of(
        any_of([equal(n, 0), all_of([first < size, first + (n - 1) * by >= 0, first + (n - 1) * by < size])])
        for size, first, n, by in zip(shape, start, count, step, strict=True)
    )


def _len(run: Shape) -> int:
    """How many axes a run has."""
    return len(run)


def _prod(run: Shape) -> Size:
    """The product of a run's sizes."""
    return sizes.product(run)


def _sum(run: Shape) -> Size:
    """The sum of a run's sizes."""
    return sizes.total(run)


def _min(*arguments: Size | Shape) -> Size:
    """The least of the sizes."""
    return sizes.minimum(*joined(*map(_listed, arguments)))


def _max(*arguments: Size | Shape) -> Size:
    """The greatest of the sizes."""
    return sizes.maximum(*joined(*map(_listed, arguments)))


def _abs(number: Any) -> Any:
    """A number without its sign, or a run of such."""
    if isinstance(number, tuple):
        return tuple(map(_abs, number))
    return sizes.maximum(number, -number) if isinstance(number, Expression) else abs(number)


def _floor(number: Any) -> Any:
    """The greatest whole number that is not above a number, or a run of such. Inside it, `/` divides."""
    if isinstance(number, tuple):
        return tuple(map(_floor, number))
    return number if isinstance(number, Expression) else math.floor(number)


def itemsize(dtype: str) -> int:
    """The bytes in an element of a type variable or a dtype attribute."""
    if not isinstance(dtype, str):
        raise TypeError("itemsize takes a dtype")
    return BY_NAME[dtype].itemsize


_ALL: tuple[Callable[..., Any], ...] = (
    *(_len, _prod, _sum, _min, _max, _abs, _floor, itemsize),
    *(joined, broadcastable, broadcast, stretches, in_range, distinct, reduced, padded, cropped, mirrors, inside),
    *(windows.window, windows.fits, windows.spread, windows.maps_back),
)
HELPERS: Mapping[str, Callable[..., Any]] = {helper.__name__.lstrip("_"): helper for helper in _ALL}
