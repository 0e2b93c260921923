"""Arrays that are known before a run, shared among the plans of a session."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from opgraph.dtypes import STRING, Array, DType
from opgraph.system import trim_heap

Form = TypeVar("Form")

_SMALL = 4096  # elements; cheaper to keep than to compute again
_WORTH_TRIMMING = 1 << 18  # elements
_DEEPEST_RECIPE = 6  # bounds the work of computing a large constant again


class Origin(NamedTuple):
    """The node that was folded into a constant."""

    op: str
    operands: Sequence[Constant]
    attrs: Mapping[str, Any]


class Constant:
    """An array that does not change between runs.

    A large one that was folded from others keeps only its recipe. A kernel that packs it
    therefore leaves no unpacked copy behind, and a second plan finds the packed form
    without folding again.
    """

    def __init__(self, dtype: DType, shape: tuple[int, ...], compute: Callable[[], Array], depth: int = 0) -> None:
        self.dtype, self.shape, self.size = dtype, shape, math.prod(shape)
        kept = self.size <= _SMALL or not 0 < depth <= _DEEPEST_RECIPE
        self._source = compute() if kept else compute
        self.depth = 0 if kept else depth
        self.origin: Origin | None = None  # kept for what derives from bytes, so that a rule can find those again
        self._forms: dict[Hashable, Any] = {}

    def array(self) -> Array:
        """Return the values, which may be strided and must not be changed."""
        return self._source if isinstance(self._source, np.ndarray) else self._source()

    def form(self, key: Hashable, make: Callable[[Array], Form]) -> Form:
        """Return `make(array)`, made once for each key: packed weights, or a copy on a device."""
        if key not in self._forms:
            self._forms[key] = make(self.array())
        return self._forms[key]  # type: ignore[no-any-return]

    def dense(self) -> Array:
        """Return the values in aligned row-major memory that lives as long as this constant."""
        return self.form("dense", lambda array: np.require(array, requirements=["C", "A"]))

    @cached_property
    def address(self) -> int:
        """Where `dense()` lies."""
        return self.dense().ctypes.data


class ConstantPool:
    """Gives equal constants one identity, for as long as some plan uses them."""

    def __init__(self) -> None:
        self._known: weakref.WeakValueDictionary[Hashable, Constant] = weakref.WeakValueDictionary()

    def wrap(self, array: Array) -> Constant:
        """Return the constant that holds an array, which nobody may change afterwards."""
        by_content = array.size <= _SMALL and array.dtype != STRING
        key = (array.dtype, array.shape, array.tobytes()) if by_content else id(array)
        return self._find(key, lambda: Constant(array.dtype, array.shape, lambda: array))

    def derive(
        self,
        recipe: Hashable,
        operands: Sequence[Constant],
        dtype: DType,
        shape: tuple[int, ...],
        compute: Callable[[], Array],
    ) -> Constant:
        """Return the constant that `compute` makes from `operands`. Equal recipes give equal values."""
        if math.prod(shape) <= _SMALL:
            return self.wrap(compute())
        depth = 1 + max((operand.depth for operand in operands), default=0)
        return self._find((recipe, *operands), lambda: Constant(dtype, shape, compute, depth))

    def release(self) -> None:
        """Empty the constants when no plan is left. The graphs of plans, which are cycles, may hold them for long."""
        constants = list(self._known.values())
        for constant in constants:
            del constant._source, constant._forms
        if sum(constant.size for constant in constants) >= _WORTH_TRIMMING:
            trim_heap()

    def _find(self, key: Hashable, make: Callable[[], Constant]) -> Constant:
        constant = self._known.get(key)
        if constant is None:
            constant = self._known[key] = make()
        return constant
