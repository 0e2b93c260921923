"""Builds the branches and loops that a file's control flow becomes."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from opgraph.graph.control_flow import cond, while_loop
from opgraph.graph.value import Value
from opgraph.importers.untranslated import Untranslatable

Branch = Callable[[], Sequence[Value]]


def one_of(selector: Value, branches: Sequence[Branch]) -> Sequence[Value]:
    """Return the results of one branch: the one that an integer counts to."""
    if not branches:
        raise Untranslatable("it has no branches")

    def among(first: int, stop: int) -> Sequence[Value]:
        if stop - first == 1:
            return branches[first]()
        middle = (first + stop) // 2
        # An index out of range, a negative one too, takes the last branch.
        is_early = (selector >= 0) & (selector < middle)
        return either(is_early, partial(among, first, middle), partial(among, middle, stop))

    return among(0, len(branches))


def loop(
    goes_on: Callable[[Sequence[Value]], Value],
    turn: Callable[[Sequence[Value]], Sequence[Value]],
    initial: Sequence[Value],
    unchanged: Collection[int],
) -> Sequence[Value]:
    """Return a loop's last state. What no turn changes is not carried, so that weights stay constants inside."""
    carried = [place for place in range(len(initial)) if place not in unchanged] or list(range(len(initial)))

    def state(values: Sequence[Value]) -> list[Value]:
        new = dict(zip(carried, values, strict=True))
        return [new.get(place, value) for place, value in enumerate(initial)]

    def body(*values: Value) -> list[Value]:
        if len(results := turn(state(values))) != len(initial):
            raise Untranslatable(f"its body takes {len(initial)} values, but returns {len(results)}")
        return [results[place] for place in carried]

    return state(while_loop(lambda *values: goes_on(state(values)), body, [initial[place] for place in carried]))


def either(predicate: Value, if_true: Branch, if_false: Branch) -> Sequence[Value]:
    counts = []

    def results(chosen: Branch) -> list[Value | bool]:
        values: list[Value | bool] = [*chosen()]
        counts.append(len(values))
        return values or [True]  # a branch that only checks must still give something

    outputs: Sequence[Value] = cond(predicate, partial(results, if_true), partial(results, if_false))
    return outputs[: min(counts)]
