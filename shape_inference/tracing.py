"""Turns one run of code on numbers into straight-line code that repeats it for other numbers.

The code runs on `Traced` numbers. Their arithmetic is written down, and each comparison becomes a guard: the function
that comes out returns None for numbers that would have taken another path. Any other use of one raises `Untraceable`.
"""

from __future__ import annotations

import dataclasses
import operator
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import lru_cache
from types import CodeType
from typing import Any, NoReturn, ParamSpec, Self, TypeVar, cast

from opgraph.shape_inference import sizes

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Number = TypeVar("Number", int, float)

_active: ContextVar[Trace | None] = ContextVar("active_trace", default=None)
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "//": 1}


class Untraceable(Exception):  # noqa: N818  (the tracer's caller runs the code again on plain numbers)
    """Code needed the value of a traced number, as `range` or an array's shape does."""


def _arithmetic(sign: str, function: Callable[[Any, Any], Any], swapped: bool = False) -> Callable[..., Any]:
    def method(self: Traced, other: Any) -> Any:
        if not isinstance(other, Traced | int | float):
            raise Untraceable
        if isinstance(other, int) and sign == "*" and other == 0:
            return 0
        if not swapped and isinstance(other, int) and other == _NEUTRAL.get(sign) and type(self.value) is int:
            return self
        (left, a), (right, b) = map(self.trace.spell, (other, self) if swapped else (self, other))
        return self.trace.assign(f"{left} {sign} {right}", function(a, b))

    return method


def _comparison(sign: str, function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def method(self: Traced, other: Any) -> Any:
        if not isinstance(other, Traced | int | float):
            if hasattr(other, "dtype"):
                raise Untraceable
            return NotImplemented
        right, value = self.trace.spell(other)
        outcome = bool(function(self.value, value))
        if other is not self:
            self.trace.guard(f"{self.name} {sign} {right}", outcome)
        return outcome

    return method


class Traced:
    """A number, or the result of a `traceable` function, that a trace knows how to compute."""

    __slots__ = ("name", "trace", "value")

    def __init__(self, trace: Trace, name: str, value: Any) -> None:
        self.trace, self.name, self.value = trace, name, value

    __add__ = __radd__ = _arithmetic("+", operator.add)
    __mul__ = __rmul__ = _arithmetic("*", operator.mul)
    __sub__, __rsub__ = _arithmetic("-", operator.sub), _arithmetic("-", operator.sub, swapped=True)
    __mod__, __rmod__ = _arithmetic("%", operator.mod), _arithmetic("%", operator.mod, swapped=True)
    __truediv__, __rtruediv__ = _arithmetic("/", operator.truediv), _arithmetic("/", operator.truediv, swapped=True)
    __floordiv__ = _arithmetic("//", operator.floordiv)
    __rfloordiv__ = _arithmetic("//", operator.floordiv, swapped=True)
    __eq__, __ne__ = _comparison("==", operator.eq), _comparison("!=", operator.ne)
    __lt__, __le__ = _comparison("<", operator.lt), _comparison("<=", operator.le)
    __gt__, __ge__ = _comparison(">", operator.gt), _comparison(">=", operator.ge)

    def __neg__(self) -> Traced:
        return self.trace.assign(f"-{self.name}", -self.value)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __bool__(self) -> bool:
        self.trace.guard(self.name, bool(self.value))
        return bool(self.value)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise Untraceable

    __index__ = __int__ = __float__ = __hash__ = __array__ = __format__ = __repr__ = _refuse


class Trace:
    """Use it in a `with` block. Its numbers are of no use afterwards, so that none can go stale unseen."""

    def __init__(self, parameters: Sequence[str]) -> None:
        self._header = f"def traced({', '.join(parameters)}):"
        self._lines: list[str] = []
        self._assigned: dict[str, Traced] = {}
        self._guarded: set[str] = set()
        self._constants: dict[str, Any] = {}
        self._spelled: dict[int, tuple[Any, str, Any]] = {}  # by id: an object, its code and its plain form

    def __enter__(self) -> Self:
        self._token = _active.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _active.reset(self._token)
        del self._lines, self._assigned, self._guarded, self._constants, self._spelled

    def assign(self, code: str, value: Any) -> Traced:
        """Return what the code computes, which in this run is the value."""
        if code not in self._assigned:
            self._assigned[code] = Traced(self, f"v{len(self._assigned)}", value)
            self._lines.append(f"{self._assigned[code].name} = {code}")
        return self._assigned[code]

    def guard(self, code: str, outcome: bool) -> None:
        if code not in self._guarded:
            self._guarded.add(code)
            self._lines.append(f"if {'not ' if outcome else ''}{code}: return None")

    def alias(self, stand_in: object, code: str, plain: object) -> None:
        """Let an object stand for what the code gives, which in this run is `plain`."""
        self._spelled[id(stand_in)] = stand_in, code, plain

    def size(self, size: sizes.Size, value_of: Callable[[sizes.Symbol], Traced]) -> Any:
        return sizes.evaluate(size, value_of, _SIZE_FUNCTIONS)

    def call(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        spelled = [self._varying(argument) for argument in arguments]
        if not any(spelled):
            return function(*arguments)
        codes, values = self._filled(spelled, arguments)
        return self.assign(f"{self._constant(function)}({codes})", function(*values))

    def spell(self, thing: Any) -> tuple[str, Any]:
        """Return code that makes a thing, and the thing with plain values in place of traced ones."""
        return self._varying(thing) or (self._constant(thing), thing)

    def function(self, result: Any) -> Callable[..., Any]:
        """Return the function that gives `result` for its own arguments, or None if they fail a guard."""
        returned, _ = self.spell(result)
        namespace = dict(self._constants)
        exec(_compiled("\n  ".join([self._header, *self._lines, f"return {returned}"])), namespace)
        return cast("Callable[..., Any]", namespace.pop("traced"))

    def _varying(self, thing: Any) -> tuple[str, Any] | None:
        """Spell a thing that holds something traced, in its tuples, lists, dicts and dataclasses."""
        kind = type(thing)
        if kind is int or thing is None:
            return None
        if kind is Traced:
            return thing.name, thing.value
        if id(thing) not in self._spelled:
            self._spelled[id(thing)] = thing, *(self._rebuilt(thing) or ("", None))
        _, code, plain = self._spelled[id(thing)]
        return (code, plain) if code else None

    def _rebuilt(self, thing: Any) -> tuple[str, Any] | None:
        kind = type(thing)
        if dataclasses.is_dataclass(kind):
            parts = [getattr(thing, field.name) for field in dataclasses.fields(kind)]
        elif isinstance(thing, tuple | list | dict):
            parts = list(thing.items() if isinstance(thing, dict) else thing)
        else:
            return None
        spelled = [self._varying(part) for part in parts]
        if not any(spelled):
            return None
        codes, values = self._filled(spelled, parts)
        if kind in (tuple, list):
            return f"({codes})" if kind is tuple else f"[{codes}]", kind(values)
        if kind is dict:
            return f"dict(({codes}))", dict(values)
        if isinstance(thing, tuple):  # a NamedTuple, whose own constructor is slow
            return f"{self._constant(tuple.__new__)}({self._constant(kind)}, ({codes}))", kind(*values)
        name, plain = f"o{len(self._lines)}", kind(*values)  # It is made once, as its identity may matter.
        self._lines.append(f"{name} = {self._constant(kind)}({codes})")
        return name, plain

    def _filled(self, spelled: Sequence[tuple[str, Any] | None], things: Sequence[Any]) -> tuple[str, list[Any]]:
        pairs = [found or (self._constant(thing), thing) for found, thing in zip(spelled, things, strict=True)]
        return "".join(f"{code}, " for code, _ in pairs), [value for _, value in pairs]

    def _constant(self, thing: Any) -> str:
        if thing is None or type(thing) in (int, bool):
            return repr(thing)
        for name, known in self._constants.items():
            if known is thing or (type(known) is type(thing) is float and known == thing != 0):
                return name
        self._constants[name := f"c{len(self._constants)}"] = thing
        return name


@lru_cache(maxsize=256)  # A model's layers repeat, and so does their code.
def _compiled(source: str) -> CodeType:
    return compile(source, "<trace>", "exec")


def traceable(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Let a trace call a pure function as a whole, and so with plain numbers and no guard. It takes no keywords."""

    def call(*arguments: Any) -> Any:
        trace = _active.get()
        return cast("Any", function)(*arguments) if trace is None else trace.call(function, arguments)

    return cast("Callable[Arguments, Result]", call)


_min, _max, _broadcast = traceable(min), traceable(max), traceable(sizes.broadcast)
_SIZE_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "//": operator.floordiv,
    "min": _min,
    "max": _max,
    "broadcast": _broadcast,
}


def smaller(a: Number, b: Number) -> Number:
    """Return `min(a, b)` with no guard, for numbers that may be symbolic or traced."""
    if isinstance(a, sizes.Expression) or isinstance(b, sizes.Expression):
        return cast("Number", sizes.minimum(cast("Any", a), cast("Any", b)))
    return cast("Number", cast("Any", _min)(a, b))


def larger(a: Number, b: Number) -> Number:
    """Return `max(a, b)` likewise."""
    if isinstance(a, sizes.Expression) or isinstance(b, sizes.Expression):
        return cast("Number", sizes.maximum(cast("Any", a), cast("Any", b)))
    return cast("Number", cast("Any", _max)(a, b))
