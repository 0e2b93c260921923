"""Reads attribute values as users give them, into the one form that rules and kernels see."""

import numbers
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from opgraph.dtypes import as_dtype, name_of
from opgraph.errors import Error, suggestion
from opgraph.registry.schema import Attr
from opgraph.shape_inference.rules import BrokenRule
from opgraph.shape_inference.sizes import Expression, Size

LAYOUTS = ("channels_first", "channels_last")
SIZE_TYPES = ("int", "ints", "pairs", "padding")  # these may also be given as symbolic sizes or as Values


def _size(given: Any) -> Size:
    if type(given) is int or isinstance(given, Expression):
        return given
    if isinstance(given, bool) or not isinstance(given, numbers.Integral):
        raise TypeError
    return int(given)


def _is_sequence(given: Any) -> bool:
    return isinstance(given, (tuple, list, range))


def _int(given: Any) -> Size:
    # TensorFlow's graphs often hold a lone axis in a vector.
    return _size(given[0] if _is_sequence(given) and len(given) == 1 else given)


def _ints(given: Any) -> Any:
    return tuple(map(_size, given)) if _is_sequence(given) else _size(given)


def _pair(given: Any) -> tuple[Size, Size]:
    before, after = given if _is_sequence(given) else (given, given)
    return _size(before), _size(after)


def _pairs(given: Any) -> Any:
    return tuple(map(_pair, given)) if _is_sequence(given) else _size(given)


def _float(given: Any) -> float:
    if isinstance(given, bool) or not isinstance(given, numbers.Real):
        raise TypeError
    return float(given)


def _bool(given: Any) -> bool:
    if not isinstance(given, int) or given not in (0, 1):
        raise TypeError
    return bool(given)


def _str(given: Any) -> str:
    if not isinstance(given, str):
        raise TypeError
    return given


# Each type's reader, and what it accepts in words.
TYPES: Mapping[str, tuple[Callable[[Any], Any], str]] = {
    "int": (_int, "a whole number"),
    "ints": (_ints, "a whole number or a sequence of them"),
    "float": (_float, "a number"),
    "floats": (lambda given: tuple(map(_float, given)), "a sequence of numbers"),
    "bool": (_bool, "true or false"),
    "str": (_str, "text"),
    "dtype": (as_dtype, "a dtype"),
    "layout": (_str, "text"),
    "pairs": (_pairs, "a size, one for each axis, or (before, after) pairs"),
    "padding": (
        lambda given: given if given == "same" else _pairs(given),
        'a size, one for each axis, (before, after) pairs, or "same"',
    ),
    "graph": (lambda given: given, "a subgraph"),
    "object": (lambda given: given, "anything"),
}


def leaves(value: Any) -> Iterator[Any]:
    """Yield the numbers of an attribute's value."""
    if isinstance(value, tuple):
        for entry in value:
            yield from leaves(entry)
    else:
        yield value


def read(attr: Attr, given: Any) -> Any:
    """Return the checked value. A lone number stays alone only where it stands for every axis."""
    if attr.type in ("graph", "object") or (given is None and not attr.required and attr.default is None):
        return given
    reader, accepted = TYPES[attr.type]
    if isinstance(given, (np.ndarray, np.generic)):
        given = given.tolist()
    try:
        value = reader(given)
    except (TypeError, ValueError, OverflowError, Error):
        raise BrokenRule(f"{attr.name}_type", f"it is {given!r}", f"{attr.name} is {accepted}") from None
    if attr.type == "ints" and attr.per is None and not isinstance(value, tuple):
        value = (value,)
    _check_range(attr, value)
    return value


def for_each_axis(attr: Attr, value: Any, rank: int) -> Any:
    """Write out a `per` attribute for each axis of its run."""
    if value is None or value == "same":
        return value
    if not isinstance(value, tuple):
        return (value if attr.type == "ints" else (value, value),) * rank
    if len(value) != rank:
        statement = f"{attr.name} has one entry for each axis of {attr.per}"
        raise BrokenRule(f"{attr.name}_length", f"{value} has {len(value)}, not {rank}", statement)
    return value


def _check_range(attr: Attr, value: Any) -> None:
    rule = f"{attr.name}_range"
    if choices := LAYOUTS if attr.type == "layout" else attr.choices:
        for word in leaves(name_of(value) if attr.type == "dtype" else value):
            if word not in choices and not isinstance(word, Expression):
                words = list(map(str, choices))
                detail = f"it is {word!r}.{suggestion(word, words) if isinstance(word, str) else ''}"
                raise BrokenRule(rule, detail, f"{attr.name} is one of {', '.join(words)}")
    least = 0 if attr.type == "padding" else attr.min
    if least is None and attr.max is None:
        return
    for number in leaves(value) if value != "same" else ():
        if least is not None and (number >= least) is False:
            raise BrokenRule(rule, f"it is {value}", f"{attr.name} >= {least}")
        if attr.max is not None and (number <= attr.max) is False:
            raise BrokenRule(rule, f"it is {value}", f"{attr.name} <= {attr.max}")
