"""Holds a node that runs by itself to its op's rules and the session's limits, in less time than its kernel takes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from opgraph.errors import Error
from opgraph.graph.value import Node
from opgraph.options import Limits
from opgraph.passes.conditions import Checker, Conditions
from opgraph.passes.plan_graph import refuse_if_too_large
from opgraph.registry.inference import Inferred, infer
from opgraph.runtime.resources import dtype_and_shape
from opgraph.shape_inference.plan_symbols import Numbers, has_plan_symbols, is_sized, plan_symbol
from opgraph.shape_inference.tensor_type import MOST_TRACKED_VALUES, TensorType
from opgraph.shape_inference.truth import NotKnownYet

_MOST_REMEMBERED = 256
_CALLS_BEFORE_SYMBOLS = 3  # Inference on symbols costs as much as several on numbers.
_LONGEST_SHAPE = 8  # More integers than this are counts or data, which change with every call.
_MOST_BYTES_PER_COUNT = 1024  # of a result


class HostInference:
    """Remembers the calls that have passed. Where their sizes keep changing, it infers once on symbols."""

    def __init__(self, node: Node, attrs: Mapping[str, Any], limits: Limits) -> None:
        self._node, self._attrs, self._limits = node, attrs, limits
        has_lists = any(value.type.is_list for value in (*node.operands, *node.outputs))
        self._is_plain = node.op.file is None and not has_lists
        self._passed: dict[Hashable, Inferred] = {}
        self._symbolic: dict[Hashable, tuple[Checker, Inferred] | None] = {}

    def inferred(self, given: Sequence[Any], late: Sequence[Any]) -> Inferred:
        """`given` are the inputs that the node has, and `late` its other operands. The types may hold symbols."""
        values = tuple(map(self._values, given)) if self._node.op.dynamic else (None,) * len(given)
        key = late, values, *map(dtype_and_shape, given)
        if (inferred := self._passed.get(key)) is None:
            if len(self._passed) >= _MOST_REMEMBERED:
                self._passed.clear()
            if self._is_plain and (self._symbolic or len(self._passed) >= _CALLS_BEFORE_SYMBOLS):
                inferred = self._on_symbols(given, values, late)
            inferred = self._passed[key] = inferred or self._on_numbers(given, values, late)
        return inferred

    def _values(self, array: Any) -> tuple[int, ...] | None:
        """Return the elements that inference should know. It needs counts only to refuse those that ask too much."""
        if array.shape is None or array.dtype.kind not in "iu" or array.size > MOST_TRACKED_VALUES:
            return None
        values = array.ravel().tolist()
        is_data = self._is_plain and len(values) > _LONGEST_SHAPE
        if is_data and (sum(map(abs, values)) + len(values)) * _MOST_BYTES_PER_COUNT <= self._limits.tensor_bytes:
            return None
        return tuple(values)

    def _call(self, types: Sequence[TensorType], late: Sequence[Any]) -> tuple[list[TensorType | None], dict[str, Any]]:
        given = iter(types)
        inputs = [None if value is None else next(given) for value in self._node.inputs]
        return inputs, {**self._attrs, **dict(zip(self._node.late_attrs, late, strict=True))}

    def _on_numbers(self, given: Sequence[Any], values: Sequence[Any], late: Sequence[Any]) -> Inferred:
        node = self._node
        types = [replace(TensorType.of(array), values=own) for array, own in zip(given, values, strict=True)]
        inferred = infer(node.op, *self._call(types, late), node.name)
        for type_ in inferred.types:
            refuse_if_too_large(node.op, node.name, type_, self._limits)
        return inferred

    def _on_symbols(self, given: Sequence[Any], values: tuple[Any, ...], late: Sequence[Any]) -> Inferred | None:
        """Return None where only numbers can give the types, or the error."""
        pairs = list(zip(given, values, strict=True))
        numbers = tuple([size for array, own in pairs if own is None for size in array.shape])
        family = late, values, *[(array.dtype, array.ndim if own is None else array.shape) for array, own in pairs]
        if family not in self._symbolic:
            if len(self._symbolic) >= _CALLS_BEFORE_SYMBOLS:  # More than the sizes keeps changing.
                return None
            self._symbolic[family] = self._with_free_sizes(pairs, late, numbers)
        if (symbolic := self._symbolic[family]) is None:
            return None
        checker, inferred = symbolic
        return inferred if checker.guards_hold(numbers) and checker.types_hold(numbers) else None

    def _with_free_sizes(
        self, pairs: Sequence[tuple[Any, Any]], late: Sequence[Any], numbers: Numbers
    ) -> tuple[Checker, Inferred] | None:
        node, conditions, symbols = self._node, Conditions(numbers), map(plan_symbol, count())
        types = [
            TensorType(array.dtype, tuple(next(symbols) for _ in array.shape) if own is None else array.shape, own)
            for array, own in pairs
        ]
        try:
            inferred = conditions.infer(node.op, *self._call(types, late), node.name)
            for type_ in filter(is_sized, inferred.types):
                conditions.limit(type_, self._limits.tensor_bytes)
            checker = Checker(conditions, numbers)
        except (Error, NotKnownYet, ArithmeticError):
            return None
        # A result that only numbers can size would escape the limit.
        is_whole = all(type_.shape is not None and (node.op.dynamic or is_sized(type_)) for type_ in inferred.types)
        has_attrs = len(inferred.attrs) == len(node.op.attrs) and not has_plan_symbols(tuple(inferred.attrs.values()))
        return (checker, inferred) if is_whole and has_attrs else None
