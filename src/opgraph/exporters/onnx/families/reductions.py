"""Ops that combine the elements along axes."""

from functools import partial
from typing import Any

from opgraph.dtypes import BOOL, FLOAT64, INT32, INT64
from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator
from opgraph.shape_inference.sizes import Shape, equal, symbols_of

Axes = Shape | Tensor | None


def _reduce(op_type: str, t: Translator, x: Tensor, *, axis: Axes, keepdims: bool) -> Tensor:
    if axis is None:
        y = t.node(op_type, x.stored, keepdims=int(keepdims))[0]
        return x.restored(y) if keepdims else y
    if isinstance(axis, Tensor) or symbols_of(axis):
        axes = t.Reshape(axis, [-1]) if isinstance(axis, Tensor) else axis
        return t.node(op_type, x, axes, keepdims=int(keepdims), noop_with_empty_axes=1)[0]
    if not axis:
        return x
    # ONNX Runtime overlooks a negative axis of an empty tensor.
    places = sorted(x.place(each if x.type.shape is None else each % x.rank) for each in map(int, axis))
    y = t.node(op_type, x.stored, places, keepdims=int(keepdims))[0]
    return x.restored(y, without=() if keepdims else [int(each) for each in axis])


for _word in ("sum", "prod", "max", "min"):
    _op_type = f"Reduce{_word.title()}"
    maps(f"reduce_{_word}", to=_op_type)(partial(_reduce, _op_type))


@maps("reduce_mean", to="ReduceMean or GlobalAveragePool")
def reduce_mean(t: Translator, x: Tensor, *, axis: Axes, keepdims: bool) -> Tensor:
    if x.dtype.kind != "f":
        wide = x if x.dtype.kind == "u" else t.cast(x, dtype=INT64)
        total = t.reduce_sum(wide, axis=axis, keepdims=keepdims)
        count = t.Div(t.Size(x.stored), t.Max(t.Size(total.stored), 1))
        return total.restored(t.Div(total.stored, t.converted(t.Max(count, 1), total.dtype)))
    if _is_global_pooling(x, axis):
        y = x.restored(t.GlobalAveragePool(x.stored))
        return y if keepdims else t.squeeze(y, axis=axis)
    return _reduce("ReduceMean", t, x, axis=axis, keepdims=keepdims)


def _is_global_pooling(x: Tensor, axis: Axes) -> bool:
    if not isinstance(axis, tuple) or symbols_of(axis) or x.type.shape is None or x.rank != 4 or x.dtype == FLOAT64:
        return False
    return sorted(x.place(int(each) % 4) for each in axis) == [2, 3] and 0 not in x.shape


@maps("reduce_any", to="ReduceMax")
def reduce_any(t: Translator, x: Tensor, **attrs: Any) -> Tensor:
    return t.reduce_max(t.cast(x, dtype=INT32), **attrs) > 0


@maps("reduce_all", to="ReduceMin")
def reduce_all(t: Translator, x: Tensor, **attrs: Any) -> Tensor:
    return t.reduce_min(t.cast(x, dtype=INT32), **attrs) > 0


@maps("softmax", to="Softmax")
def softmax(t: Translator, x: Tensor, *, axis: int) -> Tensor:
    return x.restored(t.Softmax(x.stored, axis=x.place(axis)))


@maps("log_softmax", to="LogSoftmax")
def log_softmax(t: Translator, x: Tensor, *, axis: int) -> Tensor:
    return x.restored(t.LogSoftmax(x.stored, axis=x.place(axis)))


def _find(op_type: str, t: Translator, x: Tensor, *, axis: int, **_: Any) -> Tensor:
    x = t.converted(x, INT32) if x.dtype == BOOL else x
    place = x.place(axis if x.type.shape is None else int(axis) % x.rank)
    return x.restored(t.node(op_type, x.stored, axis=place, keepdims=0)[0], without=[axis])


maps("argmax", to="ArgMax")(partial(_find, "ArgMax"))
maps("argmin", to="ArgMin")(partial(_find, "ArgMin"))


@maps("sum_to", to="ReduceSum, Reshape")
def sum_to(t: Translator, x: Tensor, *, shape: Shape) -> Tensor:
    aligned = (1,) * (x.rank - len(shape)) + shape
    axes: Any = [axis for axis, size in enumerate(aligned) if size != x.shape[axis]]
    if any(equal(aligned[axis], 1) is not True for axis in axes):  # only a run can tell which axes stretch
        axes = t.Reshape(t.NonZero(t.Equal(t.sizes.vector(aligned), 1)), [-1])
    return t.reshape(t.reduce_sum(x, axis=axes, keepdims=True), shape=shape)
