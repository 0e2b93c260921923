"""What stands for a graph's values while it is written as ONNX."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from opgraph.dtypes import Array, DType
from opgraph.shape_inference.sizes import Shape
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import NotKnownYet

if TYPE_CHECKING:
    from opgraph.exporters.onnx.translator import Translator

Order = tuple[int, ...]


def inverse(order: Sequence[int]) -> Order:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


@dataclass(eq=False)
class Wire:
    """A value of the ONNX file. Its name is made unique when the file is written."""

    name: str
    array: Array | None = None  # that of an initialiser
    pairs: Tensor | None = None  # for complex numbers, which no node reads, their parts


def _binary(op: str, *, swapped: bool = False) -> Callable[[Tensor, Any], Tensor]:
    return lambda x, y: x.translator.apply(op, *((y, x) if swapped else (x, y)))[0]


@dataclass(frozen=True, eq=False)
class Tensor:
    """A wire, seen with its axes in any order. So a transpose costs nothing until a node needs the axes moved."""

    translator: Translator
    wire: Wire
    type: TensorType
    order: Order | None = None  # the tensor's axis that each axis of the wire holds; None for the same one

    __array_ufunc__ = None  # so that `array + tensor` comes here

    @property
    def dtype(self) -> DType:
        assert self.type.dtype is not None
        return self.type.dtype

    @property
    def shape(self) -> Shape:
        """Raises NotKnownYet if the rank is not known."""
        return self.type.sizes

    @property
    def rank(self) -> int:
        return len(self.order or self.shape)

    @property
    def array(self) -> Array | None:
        """The values of a constant."""
        array = self.wire.array
        return array if array is None or self.order is None else array.transpose(inverse(self.order))

    def transposed(self, axes: Sequence[int] | None) -> Tensor:
        if axes is None or list(axes) == sorted(axes):
            return self
        order = tuple(list(axes).index(axis) for axis in self.order or range(len(axes)))
        shape = None if self.type.shape is None else tuple(self.shape[axis] for axis in axes)
        is_plain = list(order) == sorted(order)
        return replace(self, type=TensorType(self.dtype, shape), order=None if is_plain else order)

    @property
    def stored(self) -> Tensor:
        """The tensor with its axes as the wire has them, which a node reads as it is."""
        return self.transposed(self.order)

    def place(self, axis: int) -> int:
        """Return the axis of `stored` that is this one of the tensor."""
        return int(axis) if self.order is None else self.order.index(int(axis) % self.rank)

    def restored(self, result: Tensor, without: Collection[int] = ()) -> Tensor:
        """Undo `stored` on what was computed from it, which may lack some of the tensor's axes."""
        if self.order is None:
            return result
        gone = {int(axis) % self.rank for axis in without}
        return result.transposed(inverse([axis for axis in self.order if axis not in gone]))

    def __iter__(self) -> Iterator[Any]:
        """A size attribute is a Tensor when not even its length is known."""
        raise NotKnownYet

    def __len__(self) -> int:
        raise NotKnownYet

    def __index__(self) -> int:
        raise NotKnownYet

    def __neg__(self) -> Tensor:
        return self.translator.negative(self)

    __add__, __radd__ = _binary("add"), _binary("add", swapped=True)
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", swapped=True)
    __mul__, __rmul__ = _binary("multiply"), _binary("multiply", swapped=True)
    __truediv__, __rtruediv__ = _binary("divide"), _binary("divide", swapped=True)
    __and__, __or__ = _binary("logical_and"), _binary("logical_or")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")


@dataclass(frozen=True, eq=False)
class TensorList:
    """A list of tensors. ONNX's sequences have no element that is not set, and can only grow cheaply at the end."""

    type: TensorType
    written: Tensor  # a sequence of every element that was set, in the order of writing
    slots: Tensor  # for each index, the position of its element in `written`, or -1
    stated_shape: Tensor | None  # the `element_shape` that the list was made with
    growable: bool
    is_blank: bool = False  # whether it is certain that nothing was written
    rows: Tensor | None = None  # the tensor whose rows are the elements, if there is one: it spares the sequence


Operand = Tensor | TensorList
