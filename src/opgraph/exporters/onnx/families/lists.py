"""Lists of tensors, as a sequence of what was written and a vector that says where each element is."""

from collections.abc import Callable
from dataclasses import replace

from opgraph.dtypes import INT32, INT64, DType, zero_of
from opgraph.exporters.onnx.families.control_flow import branch, repeat
from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.signatures import element_type
from opgraph.exporters.onnx.tensor import Tensor, TensorList
from opgraph.exporters.onnx.translator import Translator
from opgraph.shape_inference.functions import lists as shapes
from opgraph.shape_inference.sizes import Shape, Size, fresh, maximum
from opgraph.shape_inference.tensor_type import TensorType

_UNSET = -1  # as an index it picks the last element, which a reader then replaces with zeros


def _zero(t: Translator, items: TensorList) -> Tensor:
    return t.constant(zero_of(items.written.dtype))


def _stated(element_shape: Tensor) -> Shape | None:
    return shapes.new(TensorType(INT64, ()), element_shape.type)


def _element_shape(t: Translator, items: TensorList, element_shape: Tensor) -> Shape | None:
    shape = _stated(element_shape) if items.type.shape is None else items.type.shape
    return shape and tuple(size if t.sizes.knows(size) else fresh() for size in shape)


def _typed(t: Translator, x: Tensor, shape: Shape | None) -> Tensor:
    return t.sizes.typed(x, TensorType(x.dtype, shape))


@maps("list_new", to="SequenceEmpty")
def list_new(t: Translator, length: Tensor, element_shape: Tensor, *, dtype: DType, growable: bool) -> TensorList:
    type_ = TensorType(dtype, _stated(element_shape), is_list=True)
    written = t.SequenceEmpty(dtype=element_type(dtype), result_dtype=dtype)
    slots = t.broadcast_to(_UNSET, shape=[t.sizes.element(length)])
    return TensorList(type_, written, slots, t.cast(element_shape, dtype=INT64), growable, is_blank=True)


@maps("list_length", to="Shape")
def list_length(t: Translator, items: TensorList) -> Tensor:
    return t.as_tensor(items.slots.shape[0], INT32)


@maps("list_resize", to="Pad")
def list_resize(t: Translator, items: TensorList, length: Tensor) -> TensorList:
    return _resized(t, items, t.sizes.element(length))


def _resized(t: Translator, items: TensorList, length: Size) -> TensorList:
    longer = t.pad(items.slots, _UNSET, widths=[(0, maximum(length - items.slots.shape[0], 0))])
    return replace(items, slots=t.slice(longer, start=0, size=length), rows=None)


@maps("list_set", to="SequenceInsert, ScatterElements")
def list_set(t: Translator, items: TensorList, index: Tensor, x: Tensor, *, grow: bool) -> TensorList:
    slots, place = items.slots, t.sizes.element(index)
    if grow or items.growable:
        slots = t.pad(slots, _UNSET, widths=[(0, maximum(place + 1 - slots.shape[0], 0))])
    position = t.Unsqueeze(t.SequenceLength(items.written), [0])
    slots = _typed(t, t.ScatterElements(slots, [place], position), slots.shape)
    type_ = items.type
    if x.type.shape is not None:
        type_ = replace(type_, shape=x.shape if items.is_blank else type_.join(x.type).shape)
    elif type_.shape is not None:  # x may have any sizes that the list allows
        type_ = replace(type_, shape=None if items.stated_shape is None else _stated(items.stated_shape))
    written = t.SequenceInsert(items.written, x)
    return replace(items, type=type_, written=written, slots=slots, is_blank=False, rows=None)


@maps("list_scatter", to="Loop, or nothing for a new list")
def list_scatter(t: Translator, items: TensorList, x: Tensor, indexes: Tensor | None, *, grow: bool) -> TensorList:
    count = t.gather(t.shape_of(x), 0)

    def step(row: Tensor, items: TensorList) -> list[TensorList]:
        return [list_set(t, items, row if indexes is None else t.gather(indexes, row), t.gather(x, row), grow=grow)]

    filled: TensorList = repeat(t, count, [items], step)[0]
    length, before = t.sizes.element(count), items.slots.shape[0]
    is_whole = before == length or (before == 0 and (grow or items.growable))
    if items.is_blank and is_whole and (indexes is None or _counts_from_zero(t, indexes, length)):
        return replace(filled, slots=t.progression(0, 1, count=length), rows=x)
    return filled


def _counts_from_zero(t: Translator, indexes: Tensor, length: Size) -> bool:
    """Equal nodes are written once, so equal wires tell."""
    return indexes.wire is t.progression(t.constant(0, indexes.dtype), 1, count=length).wire


@maps("list_split", to="Loop, Slice")
def list_split(t: Translator, items: TensorList, x: Tensor, lengths: Tensor) -> TensorList:
    ends = t.cumsum(t.cast(lengths, dtype=INT64), axis=0)

    def step(part: Tensor, items: TensorList) -> list[TensorList]:
        end, length = t.sizes.element(t.gather(ends, part)), t.sizes.element(t.gather(lengths, part))
        piece = t.subscript(x, form="a:b", start=[end - length], stop=[end], step=[1])
        return [list_set(t, items, part, piece, grow=True)]

    filled: TensorList = repeat(t, t.gather(t.shape_of(lengths), 0), [items], step)[0]
    return filled


def _unless_blank(
    t: Translator, items: TensorList, element_shape: Tensor, read: Callable[[], Tensor], leading: Shape
) -> Tensor:
    """Return `read()`, or zeros if nothing was written. Only a stated shape can give those their sizes."""
    stated = t.cast(element_shape, dtype=INT64)
    stated = stated if items.stated_shape is None else t.maximum(stated, items.stated_shape)
    if stated.type.shape == () or -1 in (stated.type.values or ()):
        return read()

    def zeros() -> list[Tensor]:
        return [t.broadcast_to(_zero(t, items), shape=t.concat(t.sizes.vector(leading), stated))]

    is_blank = t.constant(True) if items.is_blank else t.equal(t.SequenceLength(items.written), 0)
    result: Tensor = branch(t, is_blank, zeros, lambda: [read()])[0]
    return result


@maps("list_get", to="SequenceAt or Gather")
def list_get(t: Translator, items: TensorList, element_shape: Tensor, index: Tensor) -> Tensor:
    index = t.reshape(index, shape=())
    if items.rows is not None:
        return t.gather(items.rows, index)
    slot, shape = t.gather(items.slots, index), _element_shape(t, items, element_shape)

    def read() -> Tensor:
        element = t.SequenceAt(items.written, slot, result_dtype=items.type.dtype)
        return t.where(slot < 0, _zero(t, items), element)

    return _typed(t, _unless_blank(t, items, element_shape, read, ()), shape)


@maps("list_gather", to="ConcatFromSequence, Gather")
def list_gather(t: Translator, items: TensorList, element_shape: Tensor, indexes: Tensor | None) -> Tensor:
    if items.rows is not None:
        return items.rows if indexes is None else t.gather(items.rows, indexes)
    slots = items.slots if indexes is None else t.gather(items.slots, t.reshape(indexes, shape=-1))
    shape = _element_shape(t, items, element_shape)

    def read() -> Tensor:
        rows = t.ConcatFromSequence(items.written, axis=0, new_axis=1, result_dtype=items.type.dtype)
        zeros = t.broadcast_to(_zero(t, items), shape=t.Concat([1], t.Shape(rows, start=1), axis=0))
        return t.gather(t.concat(rows, zeros), slots)

    stacked = _unless_blank(t, items, element_shape, read, slots.shape)
    return _typed(t, stacked, None if shape is None else (*slots.shape, *shape))


@maps("list_concat", to="Loop, ConcatFromSequence")
def list_concat(t: Translator, items: TensorList, element_shape: Tensor) -> tuple[Tensor, Tensor]:
    dtype, count = items.type.dtype, t.sizes.scalar(items.slots.shape[0])
    assert dtype is not None

    def step(index: Tensor, ordered: TensorList, lengths: Tensor) -> tuple[TensorList, Tensor]:
        element = list_get(t, items, element_shape, index)
        length = t.expand_dims(t.gather(t.shape_of(element), 0), axis=0)
        return list_set(t, ordered, index, element, grow=False), t.concat(lengths, length)

    empty = list_new(t, count, t.constant(-1), dtype=dtype, growable=False)
    ordered, lengths = repeat(t, count, [empty, t.sizes.vector([])], step)
    shape = _element_shape(t, items, element_shape)

    def joined() -> list[Tensor]:
        return [t.ConcatFromSequence(ordered.written, axis=0, result_dtype=dtype)]

    if shape and t.sizes.knows(*shape[1:]):
        (y,) = branch(t, count > 0, joined, lambda: [t.broadcast_to(_zero(t, items), shape=(0, *shape[1:]))])
    else:
        (y,) = joined()
    return _typed(t, y, shape and (fresh(), *shape[1:])), lengths
