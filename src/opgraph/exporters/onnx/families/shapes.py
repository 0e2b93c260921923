"""Ops that rearrange, repeat and join."""

from collections.abc import Sequence
from typing import Any

from opgraph.dtypes import BFLOAT16, FLOAT32
from opgraph.exporters.onnx.families.elementwise import common_order
from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.tensor import Tensor, inverse
from opgraph.exporters.onnx.translator import Translator
from opgraph.shape_inference.helpers import cropped, positions
from opgraph.shape_inference.sizes import Shape, product, symbols_of
from opgraph.shape_inference.windows import Pairs


def as_vector(t: Translator, sizes: Shape | Tensor) -> Tensor:
    """Return a size attribute as a vector. One of unknown rank may be a lone number."""
    if isinstance(sizes, Tensor):
        return sizes if sizes.type.shape else t.Reshape(sizes, [-1])
    return t.sizes.vector(sizes)


@maps("shape_of", to="Shape", widens=False)
def shape_of(t: Translator, x: Tensor, **_: Any) -> Tensor:
    return t.Shape(x)


@maps("transpose", to="Transpose, where a reader needs it", widens=False)
def transpose(t: Translator, x: Tensor, *, axes: Shape | None) -> Tensor:
    if axes is None:
        return t.Transpose(x) if x.type.shape is None else x.transposed(range(x.rank)[::-1])
    return x.transposed(positions(tuple(axes), len(axes)))


@maps("reshape", to="Reshape", widens=False)
def reshape(t: Translator, x: Tensor, *, shape: Shape | Tensor) -> Tensor:
    result = t.expected[0].shape
    if isinstance(shape, Tensor) or result is None:
        return t.Reshape(x, as_vector(t, shape), allowzero=1)
    if x.type.shape == result:
        return x
    fixed = t.sizes.fixed_target(x, result)
    if x.type.shape is not None and _without_ones(x.shape) == _without_ones(result):
        # Unlike a Reshape, these keep the order of x's axes, and need no sizes.
        bare = t.squeeze(x, axis=_ones(x.shape))
        if bare.order is not None or fixed is None:
            return t.expand_dims(bare, axis=_ones(result))
    return t.Reshape(x, shape, allowzero=1) if fixed is None else t.Reshape(x, fixed)


def _ones(shape: Shape) -> list[int]:
    return [axis for axis, size in enumerate(shape) if size == 1]


def _without_ones(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)


@maps("squeeze", to="Squeeze", widens=False)
def squeeze(t: Translator, x: Tensor, *, axis: Shape | Tensor | None) -> Tensor:
    if axis is None:
        if not x.type.is_concrete:
            return t.Squeeze(x)
        axis = tuple(_ones(x.shape))
    if symbols_of(axis):
        return t.Squeeze(x, axis)
    axes = [int(each) for each in axis]
    return x.restored(t.Squeeze(x.stored, sorted(map(x.place, axes))), without=axes) if axes else x


@maps("expand_dims", to="Unsqueeze", widens=False)
def expand_dims(t: Translator, x: Tensor, *, axis: Shape | Tensor) -> Tensor:
    if isinstance(axis, Tensor) or (axis and (x.order is None or symbols_of(axis))):
        return t.Unsqueeze(x, as_vector(t, axis))
    if x.order is None or not axis:
        return x
    rank = x.rank + len(axis)
    new = sorted(positions(axis, rank))
    old = [each for each in range(rank) if each not in new]
    order = [old[each] for each in x.order]
    for each in new:  # after the axis that it follows, so that channels stay second
        order.insert(order.index(each - 1) + 1 if each else 0, each)
    if order[:1] == [0] and x.order[1] == x.rank - 1 and old[-1] == rank - 1 and old[0] == 0:
        order.remove(rank - 1)
        order.insert(1, rank - 1)
    return t.Unsqueeze(x.stored, sorted(map(order.index, new))).transposed(inverse(order))


@maps("broadcast_to", to="Expand", widens=False)
def broadcast_to(t: Translator, x: Tensor, *, shape: Shape | Tensor) -> Tensor:
    if x.dtype == BFLOAT16:
        x = t.converted(x, FLOAT32)
    if isinstance(shape, Tensor) or x.order is None or x.rank != len(shape):
        return x if x.type.shape == shape else t.Expand(x, as_vector(t, shape))
    return x.restored(t.Expand(x.stored, [shape[axis] for axis in x.order]))


@maps("tile", to="Tile")
def tile(t: Translator, x: Tensor, *, repeats: Shape | Tensor) -> Tensor:
    if isinstance(repeats, Tensor) or x.order is None:
        return t.Tile(x, as_vector(t, repeats)) if x.type.shape != () else x
    return x.restored(t.Tile(x.stored, [repeats[axis] for axis in x.order]))


@maps("concat", to="Concat", widens=False)
def concat(t: Translator, *xs: Tensor, axis: int) -> Tensor:
    if len(xs) == 1:
        return xs[0]
    if (order := common_order(*xs)) is None:
        return t.Concat(*xs, axis=int(axis))
    place = order.index(int(axis) % len(order))
    return t.Concat(*(x.transposed(order) for x in xs), axis=place).transposed(inverse(order))


@maps("stack", to="Unsqueeze, Concat", widens=False)
def stack(t: Translator, *xs: Tensor, axis: int) -> Tensor:
    return t.concat(*(t.expand_dims(x, axis=axis) for x in xs), axis=axis)


@maps("split", to="Split", widens=False)
def split(t: Translator, x: Tensor, *, sizes: Shape, axis: int) -> Sequence[Tensor]:
    if len(sizes) == 1:
        return [x]
    lengths: Any = sizes
    if any((size >= 0) is not True for size in sizes):
        known = [type_.shape[axis] for type_ in t.expected if type_.shape is not None]
        given, length = t.sizes.vector(sizes), t.gather(t.shape_of(x), axis if x.type.shape is None else axis % x.rank)
        rest = t.where(given < 0, length - t.reduce_sum(t.maximum(given, 0)), given)
        lengths = known if known and t.sizes.knows(*known) else rest
    return [x.restored(part) for part in t.node("Split", x.stored, lengths, axis=x.place(axis), results=len(sizes))]


@maps("split_evenly", to="Split", widens=False)
def split_evenly(t: Translator, x: Tensor, *, count: int, axis: int) -> Sequence[Tensor]:
    if x.type.shape is None:
        return t.node("Split", x, axis=int(axis), num_outputs=count, results=count)
    return t.apply("split", x, sizes=[x.shape[axis] // count] * count, axis=axis)


def _blocks(op_type: str, t: Translator, x: Tensor, block: int, layout: str) -> Tensor | None:
    if x.dtype.kind != "f":
        return None
    order = (0, 3, 1, 2) if layout == "channels_last" else (0, 1, 2, 3)
    return t.node(op_type, x.transposed(order), blocksize=int(block))[0].transposed(inverse(order))


@maps("depth_to_space", to="DepthToSpace")
def depth_to_space(t: Translator, x: Tensor, *, block: int, layout: str) -> Tensor | None:
    return _blocks("DepthToSpace", t, x, block, layout)


@maps("space_to_depth", to="SpaceToDepth")
def space_to_depth(t: Translator, x: Tensor, *, block: int, layout: str) -> Tensor | None:
    return _blocks("SpaceToDepth", t, x, block, layout)


@maps("space_to_batch", to="Pad, Reshape, Transpose", widens=False)
def space_to_batch(t: Translator, x: Tensor, *, block: Shape, widths: Pairs) -> Tensor:
    count, rest = len(block), x.shape[1 + len(block) :]
    x = t.pad(x, widths=((0, 0), *widths, *[(0, 0)] * len(rest)))
    outer = [size // by for size, by in zip(x.shape[1:], block, strict=False)]
    dealt = t.reshape(x, shape=(x.shape[0], *(size for pair in zip(outer, block, strict=True) for size in pair), *rest))
    order = [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count, 2), *range(2 * count + 1, dealt.rank)]
    return t.reshape(dealt.transposed(order), shape=(x.shape[0] * product(block), *outer, *rest))


@maps("batch_to_space", to="Reshape, Transpose, Slice", widens=False)
def batch_to_space(t: Translator, x: Tensor, *, block: Shape, widths: Pairs) -> Tensor:
    count, batch = len(block), x.shape[0] // product(block)
    outer, rest = x.shape[1 : 1 + count], x.shape[1 + count :]
    dealt = t.reshape(x, shape=(*block, batch, *outer, *rest))
    pairs = (axis for place in range(count) for axis in (count + 1 + place, place))
    full = [size * by for size, by in zip(outer, block, strict=True)]
    y = t.reshape(dealt.transposed([count, *pairs, *range(2 * count + 1, dealt.rank)]), shape=(batch, *full, *rest))
    start = (0, *(before for before, _ in widths), *[0] * len(rest))
    return t.slice(y, start=start, size=(batch, *cropped(tuple(full), widths), *rest))
