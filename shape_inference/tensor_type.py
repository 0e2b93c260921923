"""What is known of a value before a run."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

from opgraph.dtypes import DType, name_of
from opgraph.errors import Error
from opgraph.shape_inference.sizes import Expression, Shape, Size, fresh, symbol
from opgraph.shape_inference.truth import NotKnownYet

MOST_TRACKED_VALUES = 64  # enough for any shape or list of paddings


@dataclass(frozen=True, slots=True)
class TensorType:
    """A dtype and a shape, either of which may be unknown. For a list they are those of its elements."""

    dtype: DType | None
    shape: Shape | None
    values: tuple[Size, ...] | None = None  # the elements of a small integer tensor, in row-major order
    is_list: bool = False
    is_concrete: bool = field(init=False, repr=False, compare=False)  # a tensor whose dtype and sizes are all known

    def __post_init__(self) -> None:
        known = self.dtype is not None and not self.is_list and self.shape is not None
        object.__setattr__(self, "is_concrete", known and Expression not in map(type, self.sizes))

    @staticmethod
    def of(array: Any, *, with_values: bool = False) -> TensorType:
        """Return the type of an array, or of a list of tensors, whose `shape` is None."""
        if array.shape is None:
            return TensorType(array.dtype, None, is_list=True)
        plain = TensorType(array.dtype, tuple(array.shape))
        if with_values and plain.can_track_values:
            return TensorType(plain.dtype, plain.shape, tuple(array.ravel().tolist()))
        return plain

    @property
    def sizes(self) -> Shape:
        """The shape, for a shape function that cannot go on without the rank."""
        if self.shape is None:
            raise NotKnownYet
        return self.shape

    @property
    def dims(self) -> tuple[int, ...]:
        """The shape of a concrete type."""
        return tuple(map(int, self.sizes))

    @property
    def can_track_values(self) -> bool:
        is_integer = self.dtype is not None and self.dtype.kind in "iu"
        return is_integer and self.is_concrete and math.prod(self.dims) <= MOST_TRACKED_VALUES

    def without_shape(self) -> TensorType:
        return TensorType(self.dtype, None, is_list=self.is_list)

    def without_values(self) -> TensorType:
        return self if self.values is None else TensorType(self.dtype, self.shape, is_list=self.is_list)

    def join(self, other: TensorType) -> TensorType:
        """Return the type that covers both, with a fresh symbol wherever the sizes may differ."""
        dtype = other.dtype if self.dtype is None else self.dtype
        if self.shape is None or other.shape is None or len(self.shape) != len(other.shape):
            return TensorType(dtype, None, is_list=self.is_list)
        shape = tuple(a if a == b else fresh() for a, b in zip(self.shape, other.shape, strict=True))
        return TensorType(dtype, shape, is_list=self.is_list)

    def __str__(self) -> str:
        sizes = "..." if self.shape is None else ", ".join(map(str, self.shape))
        return f"{'list of ' if self.is_list else ''}{name_of(self.dtype)}[{sizes}]"


def as_shape(given: Any) -> Shape | None:
    """Read a shape as users write it: ints, names for free sizes, and None for a nameless size or an unknown rank."""
    if given is None:
        return None
    if isinstance(given, str) or not hasattr(given, "__iter__"):
        raise Error(f"a shape is a tuple of sizes, such as ('N', 3), not {given!r}")
    return tuple(map(_as_size, given))


def _as_size(given: Any) -> Size:
    if given is None:
        return fresh()
    if isinstance(given, Expression):
        return given
    if isinstance(given, str) and given.isidentifier():
        return symbol(given)
    if hasattr(given, "__index__") and not isinstance(given, bool) and given >= 0:
        return int(given)
    raise Error(f"a size is a whole number from 0, a name such as 'N', or None, not {given!r}")
