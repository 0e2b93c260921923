"""What a plan on symbolic sizes takes for granted, and the check of that once there are numbers.

A *guard* is a comparison that planning needed an answer to, and took from the sizes at hand. Sizes that answer it
otherwise need another plan. A *doubt* is one that inference could leave open, as that of an undecided rule is.
Inference sees sizes only through these, so it runs again on numbers only when a node's doubts come out in a new way.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from opgraph.errors import Error
from opgraph.registry.inference import Inferred, infer
from opgraph.registry.schema import Op
from opgraph.shape_inference.plan_symbols import Numbers, compiled, evaluated, evaluated_type, is_known, is_sized
from opgraph.shape_inference.rules import BrokenRule
from opgraph.shape_inference.sizes import Expression, product
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import UNDECIDED, Comparison, NotKnownYet, Truth, refereed_by

_MOST_OUTCOMES = 256


@dataclass(eq=False, repr=False)
class _Listener:
    """A referee that leaves each comparison open, or with `numbers` answers it."""

    numbers: Numbers | None = None
    heard: dict[Comparison, Truth] = field(default_factory=dict)
    gave_up: bool = False

    def decide(self, comparison: Comparison) -> Truth:
        if not is_known(comparison[:2]):
            return UNDECIDED
        if comparison not in self.heard:
            self.heard[comparison] = UNDECIDED if self.numbers is None else _outcome(comparison, self.numbers)
        return self.heard[comparison]

    def give_up(self) -> None:
        self.gave_up = True


def _outcome(comparison: Comparison, numbers: Numbers) -> bool:
    left, right = evaluated(comparison[:2], numbers)
    return bool(left == right if comparison.is_equality else left >= right)


@dataclass(eq=False, repr=False)
class _Call:
    """One symbolic inference. Without `doubts`, nothing is known of what it looked at."""

    op: Op
    inputs: Sequence[TensorType | None]
    attrs: Mapping[str, Any]
    inferred: Inferred
    doubts: tuple[Comparison, ...] | None

    def holds_for(self, numbers: Numbers) -> bool:
        inputs = [type_ and evaluated_type(type_, numbers) for type_ in self.inputs]
        try:
            found = infer(self.op, inputs, {name: evaluated(value, numbers) for name, value in self.attrs.items()})
        except Error:
            return False
        pairs = zip(self.inferred.types, found.types, strict=True)
        return all(evaluated(planned.shape, numbers) == real.shape for planned, real in pairs if is_sized(planned))


class Conditions:
    """Gathers them while a plan is made, with the `numbers` of the run that asked for it.

    Without numbers there are no guards, and so the graph holds for all sizes that are valid for it.
    """

    def __init__(self, numbers: Numbers | None) -> None:
        self.numbers = numbers
        self.guards: dict[Comparison, Truth] = {}
        self.calls: dict[Hashable, _Call] = {}

    def infer(self, op: Op, inputs: Sequence[TensorType | None], attrs: Mapping[str, Any], name: str) -> Inferred:
        """Infer a node's types, with guards only where they would otherwise stay unknown or ambiguous."""
        key = (op, *inputs, *attrs.items())
        if key not in self.calls:
            with refereed_by(listener := _Listener()):
                inferred = infer(op, inputs, attrs, name)
            if not op.dynamic and not op.expand and (listener.gave_up or not all(map(_is_plain, inferred.types))):
                with self.guarding() as listener:
                    inferred = infer(op, inputs, attrs, name)
            # A user's shape function may look at sizes in ways that no referee hears of.
            is_heard = not listener.gave_up and not (op.file and op.shape_fn)
            doubts = tuple(comparison for comparison, truth in listener.heard.items() if truth is UNDECIDED)
            self.calls[key] = _Call(op, inputs, attrs, inferred, doubts if is_heard else None)
        return self.calls[key].inferred

    @contextmanager
    def guarding(self) -> Iterator[_Listener]:
        """Answer each comparison of sizes by the numbers, and keep it as a guard."""
        try:
            with refereed_by(listener := _Listener(self.numbers)):
                yield listener
        except (ArithmeticError, BrokenRule, TypeError, ValueError):  # With numbers it will succeed, or tell why not.
            raise NotKnownYet from None
        if self.numbers is not None:
            self.guards |= listener.heard

    def limit(self, type_: TensorType, most_bytes: int) -> None:
        assert type_.dtype is not None
        with self.guarding():
            if (product(type_.sizes) * type_.dtype.itemsize > most_bytes) is True:
                raise Error(f"{type_} is too large")


def _is_plain(type_: TensorType) -> bool:
    return is_sized(type_) and not any(
        isinstance(size, Expression) and "broadcast" in size.text for size in type_.sizes
    )


class Checker:
    """Tells whether a plan holds for some numbers."""

    def __init__(self, conditions: Conditions, numbers: Numbers) -> None:
        self._answers = tuple(conditions.guards.values())
        self._guards = compiled(list(conditions.guards), numbers)
        calls = [call for call in conditions.calls.values() if call.doubts != ()]
        self._opaque = [call for call in calls if call.doubts is None]
        doubts = dict.fromkeys(doubt for call in calls for doubt in call.doubts or ())
        places = {doubt: place for place, doubt in enumerate(doubts)}
        self._doubts = compiled(list(places), numbers)
        self._heard = [(call, [places[doubt] for doubt in call.doubts], set[Any]()) for call in calls if call.doubts]
        self._passed: set[tuple[bool, ...]] = set()

    def guards_hold(self, numbers: Numbers) -> bool:
        return self._guards(numbers) == self._answers

    def types_hold(self, numbers: Numbers) -> bool:
        """Whether inference on the numbers would accept each node, and give it the shapes that the plan has."""
        if (outcomes := self._doubts(numbers)) not in self._passed:
            for call, places, passed in self._heard:
                if (own := tuple(outcomes[place] for place in places)) not in passed:
                    if not call.holds_for(numbers):
                        return False
                    passed.add(own)
            if len(self._passed) < _MOST_OUTCOMES:
                self._passed.add(outcomes)
        return all(call.holds_for(numbers) for call in self._opaque)
