"""The symbols of a plan: sizes that are free while it is made, and that each run tells before it needs them."""

import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias

from opgraph.shape_inference.sizes import Expression, Symbol, evaluate, mapped, symbol, symbols_in
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.tracing import Trace, traceable
from opgraph.shape_inference.truth import Comparison, refereed_by

Numbers: TypeAlias = tuple[int, ...]  # the value of each of a plan's symbols, in order

_MARK = "$"  # No name that a user gives starts with it.
_equals, _at_least = traceable(operator.eq), traceable(operator.ge)


@cache
def plan_symbol(index: int) -> Expression:
    return symbol(f"{_MARK}{index}")


def is_known(given: Any) -> bool:
    """Whether a size, or tuples of them, follow from a plan's numbers."""
    return all(each.name[0] == _MARK for each in symbols_in(given))


def has_plan_symbols(given: Any) -> bool:
    return any(each.name[0] == _MARK for each in symbols_in(given))


def is_sized(type_: TensorType) -> bool:
    """Whether it is a tensor whose dtype is known, and whose shape follows from a plan's numbers."""
    if type_.is_concrete:
        return True
    return type_.dtype is not None and type_.shape is not None and not type_.is_list and is_known(type_.shape)


def evaluated(given: Any, numbers: Numbers) -> Any:
    """Put numbers into a size, or into tuples of them."""
    with refereed_by(None):
        return mapped(given, lambda size: evaluate(size, lambda each: numbers[_index(each)]))


def evaluated_type(type_: TensorType, numbers: Numbers) -> TensorType:
    values = evaluated(type_.values, numbers) if is_known(type_.values) else None
    return TensorType(type_.dtype, evaluated(type_.shape, numbers), values, type_.is_list)


def traced_sizes(trace: Trace, numbers: Numbers) -> Callable[[Expression], Any]:
    """Return the function that computes an expression in a trace whose parameter `numbers` holds these."""
    return cache(
        lambda size: trace.size(size, lambda each: trace.assign(f"numbers[{(at := _index(each))}]", numbers[at]))
    )


def compiled(given: Sequence[Any], numbers: Numbers) -> Callable[[Numbers], tuple[Any, ...]]:
    """Return a fast function that evaluates sizes, tuples of them, and comparisons. It must succeed for `numbers`."""
    with Trace(["numbers"]) as trace:
        size_of = traced_sizes(trace, numbers)

        def traced(entry: Any) -> Any:
            if not isinstance(entry, Comparison):
                return mapped(entry, size_of)
            return (_equals if entry.is_equality else _at_least)(*mapped(entry[:2], size_of))

        return trace.function(tuple(map(traced, given)))


def _index(each: Symbol) -> int:
    return int(each.name[1:])
