"""Ops that find elements, read them or write them by position."""

from collections.abc import Sequence

from opgraph.dtypes import BOOL, FLOAT16, FLOAT32, INT32, INT64, STRING
from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator
from opgraph.shape_inference.sizes import Shape, product

_REDUCTIONS = {"replace": None, "sum": "add", "prod": "mul", "min": "min", "max": "max"}


@maps("gather", to="Gather or GatherND", widens=False)
def gather(t: Translator, x: Tensor, indexes: Tensor, *, axis: int, batch_dims: int) -> Tensor:
    if x.dtype == STRING and axis == 0:  # of a row of strings, ONNX Runtime's Gather copies only the first
        return t.GatherND(x, t.expand_dims(t.converted(indexes, INT64), axis=-1))
    if batch_dims == 0 and x.dtype != STRING:
        if indexes.type.shape is None or indexes.rank > 1:
            return t.Gather(x, indexes, axis=int(axis))
        return x.restored(t.Gather(x.stored, indexes, axis=x.place(axis)), without=() if indexes.rank else [axis])
    axis, batch, picked = int(axis) % x.rank, range(batch_dims), indexes.rank - batch_dims
    before, after = range(batch_dims, axis), range(axis + 1, x.rank)
    coordinates = t.Unsqueeze(t.converted(indexes, INT64), [-1])
    y = t.GatherND(x.transposed([*batch, axis, *before, *after]), coordinates, batch_dims=int(batch_dims))
    moved = [each + picked for each in before]
    return y.transposed([*batch, *moved, *range(batch_dims, indexes.rank), *(each + picked - 1 for each in after)])


@maps("gather_nd", to="GatherND", widens=False)
def gather_nd(t: Translator, x: Tensor, coordinates: Tensor) -> Tensor | None:
    if coordinates.type.shape is not None and coordinates.shape[-1] == 0:
        return None
    return t.GatherND(x, t.converted(coordinates, INT64))


def _scattered(t: Translator, x: Tensor, indexes: Tensor, updates: Tensor, axis: int, combine: str) -> Tensor:
    """ScatterND would be shorter, but ONNX Runtime spreads it over threads, which race where an index repeats."""
    if combine != "replace":
        dtype = {FLOAT16: FLOAT32}.get(x.dtype, x.dtype)
        x, updates = t.converted(x, dtype), t.converted(updates, dtype)
    everywhere = t.broadcast_to(indexes, shape=updates.shape)
    return t.ScatterElements(x, everywhere, updates, axis=axis, reduction=_REDUCTIONS[combine])


@maps("gather_grad", to="ScatterElements")
def gather_grad(t: Translator, dy: Tensor, indexes: Tensor, *, shape: Shape, axis: int, batch_dims: int) -> Tensor:
    axis = int(axis) % len(shape)
    batch, before, after = product(shape[:batch_dims]), product(shape[batch_dims:axis]), product(shape[axis + 1 :])
    picks = product(indexes.shape[batch_dims:])
    zeros = t.broadcast_to(t.constant(0, dy.dtype), shape=(batch, before, shape[axis], after))
    rows, updates = t.reshape(indexes, shape=(batch, 1, picks, 1)), t.reshape(dy, shape=(batch, before, picks, after))
    return t.reshape(_scattered(t, zeros, rows, updates, 2, "sum"), shape=shape)


@maps("scatter_nd", to="ScatterElements")
def scatter_nd(t: Translator, x: Tensor, coordinates: Tensor, updates: Tensor, *, combine: str) -> Tensor:
    if x.dtype == BOOL:
        logical = {"sum": "max", "prod": "min"}.get(combine, combine)
        return t.scatter_nd(t.cast(x, dtype=INT32), coordinates, t.cast(updates, dtype=INT32), combine=logical)
    depth, picks = int(coordinates.shape[-1]), product(coordinates.shape[:-1])
    indexed, width = x.shape[:depth], product(x.shape[depth:])
    strides = [product(indexed[axis + 1 :]) for axis in range(depth)]
    points = t.reshape(t.cast(coordinates, dtype=INT64), shape=(picks, depth))
    rows = t.reduce_sum(points * t.sizes.vector(strides), axis=1, keepdims=True)
    table = t.reshape(x, shape=(product(indexed), width))
    return t.reshape(_scattered(t, table, rows, t.reshape(updates, shape=(picks, width)), 0, combine), shape=x.shape)


@maps("nonzero", to="NonZero")
def nonzero(t: Translator, x: Tensor) -> Tensor:
    marks = x if x.dtype == BOOL else t.not_equal(x, 0)
    # With a leading axis that is dropped again, a scalar too gives a row without coordinates.
    found = t.NonZero(marks) if x.type.shape else t.Slice(t.NonZero(t.expand_dims(marks, axis=0)), [1], [1 << 30])
    return found.transposed((1, 0))


@maps("ragged_coordinates", to="CumSum, ScatterElements")
def ragged_coordinates(t: Translator, counts: Tensor) -> Tensor:
    counts = t.cast(counts, dtype=INT64)
    total, ends = t.sizes.element(t.reduce_sum(counts)), t.cumsum(counts)
    # A value's row is the number of rows that have ended by then.
    ended = t.gather_grad(t.broadcast_to(1, shape=ends.shape), ends, shape=[total + 1])
    rows = t.slice(t.cumsum(ended), start=0, size=total)
    return t.stack(rows, t.progression(0, 1, count=total) - t.gather(ends - counts, rows), axis=1)


@maps("pad_rows", to="CumSum, Gather")
def pad_rows(t: Translator, values: Tensor, counts: Tensor, fill: Tensor, shape: Tensor) -> Tensor:
    least = t.stack(t.reduce_sum(t.shape_of(counts)), t.reduce_max(t.pad(counts, widths=[(0, 1)])))
    sizes = t.where(shape < 0, least, shape)
    height, width = (t.sizes.element(t.gather(sizes, axis)) for axis in range(2))
    counts = t.slice(t.pad(counts, widths=[(0, height)]), start=0, size=height)
    starts, counts = (t.expand_dims(x, axis=1) for x in (t.cumsum(counts, exclusive=True), counts))
    columns = t.progression(0, 1, count=width)
    sources = t.where(columns < counts, starts + columns, t.reduce_sum(t.shape_of(values)))
    return t.gather(t.concat(values, t.expand_dims(fill, axis=0)), sources)


@maps("reshape_coordinates", to="Div, Mod")
def reshape_coordinates(t: Translator, coordinates: Tensor, shape: Tensor, wanted: Tensor) -> Sequence[Tensor]:
    def strides(sizes: Tensor) -> Tensor:
        axes = t.progression(0, 1, count=sizes.shape[0])
        return t.reduce_prod(t.where(t.expand_dims(axes, axis=1) < axes, t.maximum(sizes, 1), 1), axis=1)

    rest = t.floor_divide(t.reduce_prod(shape), t.maximum(t.abs(t.reduce_prod(wanted)), 1))
    sizes = t.where(wanted < 0, rest, wanted)
    positions = t.reduce_sum(coordinates * strides(shape), axis=1, keepdims=True)
    return t.mod(t.floor_divide(positions, strides(sizes)), t.maximum(sizes, 1)), sizes


@maps("fill_empty_rows", to="NonZero, TopK")
def fill_empty_rows(t: Translator, coordinates: Tensor, count: Tensor) -> Sequence[Tensor]:
    def rising_order(keys: Tensor) -> Tensor:
        order: Tensor = t.apply("top_k", -keys, k=keys.shape[0])[1]
        return order

    (given, rank), rows = coordinates.shape, t.gather(coordinates, 0, axis=1)
    is_empty = t.equal(t.gather_grad(t.broadcast_to(1, shape=[given]), rows, shape=[t.sizes.element(count)]), 0)
    every = t.concat(coordinates, t.pad(t.nonzero(is_empty), widths=[(0, 0), (0, rank - 1)]))
    order = rising_order(t.gather(every, 0, axis=1))
    sources = t.minimum(order, t.reduce_sum(t.shape_of(rows)))
    return t.gather(every, order), sources, is_empty, t.slice(rising_order(order), start=0, size=given)


@maps("top_k", to="TopK")
def top_k(t: Translator, x: Tensor, *, k: int) -> Sequence[Tensor]:
    return [x.restored(y) for y in t.node("TopK", x.stored, [k], axis=x.place(-1), results=2)]


@maps("search_sorted", to="Less, ReduceSum")
def search_sorted(t: Translator, bounds: Tensor, values: Tensor, *, inclusive: bool) -> Tensor:
    bounds, values = t.expand_dims(bounds, axis=-2), t.expand_dims(values, axis=-1)
    return t.reduce_sum(t.cast(bounds <= values if inclusive else bounds < values, dtype=INT64), axis=-1)


@maps("unique", to="Unique")
def unique(t: Translator, x: Tensor) -> Sequence[Tensor]:
    comparable = t.converted(x, INT64 if x.dtype in (INT32, BOOL) else FLOAT32 if x.dtype == FLOAT16 else x.dtype)
    axis = None if x.rank == 1 else 0
    entries, _, indexes, counts = t.node("Unique", comparable, axis=axis, sorted=0, results=4)
    return entries, indexes, counts
