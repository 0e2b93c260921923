"""Symbolic sizes as ONNX nodes that read them off tensors."""

from __future__ import annotations

import itertools
from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from opgraph.dtypes import INT64, Array
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.shape_inference.sizes import Atom, Expression, Shape, Size, Symbol, as_symbol, bounds, fresh, symbols_of
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import NotKnownYet

if TYPE_CHECKING:
    from opgraph.exporters.onnx.builder import Builder


class Sizes:
    """The symbols that a body can compute. Inside, each size is an int64 vector of one element, as Shape gives it."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._readers: ChainMap[Symbol, Callable[[], Tensor]] = ChainMap()
        self._vectors: ChainMap[Shape, Tensor] = ChainMap()

    def inner(self) -> Sizes:
        sizes = Sizes(self._builder)
        sizes._readers, sizes._vectors = self._readers.new_child(), self._vectors.new_child()
        return sizes

    def knows(self, *sizes: Size) -> bool:
        return all(symbol in self._readers for symbol in symbols_of(sizes))

    def learn(self, x: Tensor, shape: Shape | None) -> None:
        """Read off x each new symbol that one of its axes is said to have."""
        for axis, size in enumerate(shape or ()):
            if isinstance(size, Expression) and (symbol := as_symbol(size)) and symbol not in self._readers:
                self._readers[symbol] = partial(self._axis, x.stored, x.place(axis))

    def typed(self, x: Tensor, type_: TensorType) -> Tensor:
        """Return x with a type whose sizes can all be computed."""
        self.learn(x, type_.shape)
        if type_.shape is not None and not self.knows(*type_.shape):
            type_ = replace(type_, shape=tuple(size if self.knows(size) else fresh() for size in type_.shape))
            self.learn(x, type_.shape)
        return replace(x, type=type_)

    def elements(self, x: Tensor) -> Array:
        """Return the elements of a small integer tensor as sizes."""
        sizes = list(x.type.values or [fresh(signed=True) for _ in np.ndindex(x.type.dims)])
        flat = self._builder.converted(x, INT64)
        flat = flat if x.rank == 1 else self._node("Reshape", flat, [-1])
        for place, size in enumerate(sizes):
            if not self.knows(size):
                sizes[place] = fresh(signed=True)
                (symbol,) = symbols_of([sizes[place]])
                self._readers[symbol] = partial(self._node, "Gather", flat, [place])
                self._vectors[tuple(sizes)] = flat
        return np.array(sizes, dtype=object).reshape(x.type.dims)

    def element(self, x: Tensor) -> Size:
        """Return the one element of an integer tensor as a size."""
        size: Size = self.elements(x.translator.reshape(x, shape=())).item()
        return size

    def scalar(self, size: Size) -> Tensor:
        if not isinstance(size, Expression):
            return self._builder.constant(int(size))
        return replace(self._node("Squeeze", self._single(size)), type=TensorType(INT64, (), (size,)))

    def vector(self, sizes: Sequence[Size]) -> Tensor:
        sizes = tuple(sizes)
        if not symbols_of(sizes):
            return self._builder.constant(np.array(sizes, INT64))
        if sizes in self._vectors:
            parts = [self._vectors[sizes]]
        else:
            runs = itertools.groupby(sizes, lambda size: isinstance(size, Expression))
            parts = [x for is_free, run in runs for x in (map(self._single, run) if is_free else [self.vector([*run])])]
        joined = parts[0] if len(parts) == 1 else self._node("Concat", *parts, axis=0)
        return replace(joined, type=TensorType(INT64, (len(sizes),), sizes))

    def fixed_target(self, x: Tensor, shape: Shape) -> list[Size] | None:
        """Return numbers with which Reshape gives x a shape, if there are any: 0 keeps a size, and -1 is the rest."""
        had = dict(enumerate(x.type.shape or ()))
        free = [axis for axis, size in enumerate(shape) if isinstance(size, Expression) or size == -1]
        keeps_all = all(had.get(axis) == shape[axis] for axis in free)
        # Beside a kept size, which may be 0, the rest could be anything.
        if 0 in shape or not (keeps_all or len(free) == 1):
            return None
        return [(0 if keeps_all else -1) if axis in free else size for axis, size in enumerate(shape)]

    def _node(self, op_type: str, *inputs: Any, **attrs: Any) -> Tensor:
        return self._builder.node(op_type, *inputs, **attrs)[0]

    def _axis(self, x: Tensor, axis: int) -> Tensor:
        return self._node("Shape", x, start=axis, end=axis + 1)

    def _single(self, size: Size) -> Tensor:
        if not isinstance(size, Expression):
            return self.vector([size])
        terms = []
        for monomial, factor in size.terms:
            factors = [self._atom(atom) for atom in monomial]
            if factor != 1 or not factors:
                factors.append(self.vector([factor]))
            terms.append(reduce(partial(self._node, "Mul"), factors))
        return reduce(partial(self._node, "Add"), terms)

    def _atom(self, atom: Atom) -> Tensor:
        if isinstance(atom, Symbol):
            if atom not in self._readers:
                raise NotKnownYet
            return self._readers[atom]()
        parts = [self._single(argument) for argument in atom.arguments]
        if atom.function == "broadcast":
            return reduce(lambda a, b: self._node("Where", self._node("Equal", a, 1), b, a), parts)
        if atom.function != "//":
            return self._node(atom.function.title(), *parts)
        dividend, divisor = parts
        if any(bounds(argument)[0] < 0 for argument in atom.arguments):  # Div rounds towards zero
            dividend = self._node("Sub", dividend, self._node("Mod", dividend, divisor))
        return self._node("Div", dividend, divisor)
