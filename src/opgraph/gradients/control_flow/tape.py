"""What the turns of a loop save for its gradient."""

from collections.abc import Sequence

from opgraph.dtypes import INT64
from opgraph.gradients.control_flow.invariants import Invariants
from opgraph.gradients.lists import call, open_shape
from opgraph.graph.extending import before, extend_loop
from opgraph.graph.value import Value
from opgraph.registry.table import find_op


def new_history(length: Value, value: Value) -> Value:
    """Return a list with room for a value in each turn."""
    return call("list_new", length, open_shape(value.shape), dtype=value.dtype)


class Tape:
    """Makes a loop write values of its body into lists, one element in each turn.

    Where counters decide the number of turns, the lists have their length from the start, and else they grow.
    """

    def __init__(self, invariants: Invariants, values: Sequence[Value]) -> None:
        body = invariants.body
        self._tensors = {value: self._as_tensors(value) for value in values}
        tensors = [tensor for parts in self._tensors.values() for tensor in parts]
        with before(invariants.loop) as graph:
            count, zero = invariants.count_turns(), graph.constant(0, INT64)
            empty = [new_history(zero if count is None else count, tensor) for tensor in tensors]

        def write(turn: Value, *histories: Value) -> list[Value]:
            pairs = zip(histories, tensors, strict=True)
            return [turn + 1, *(call("list_set", items, turn, x, grow=count is None) for items, x in pairs)]

        with body.labelled(invariants.loop.name):
            turns, *full = extend_loop(invariants.loop, [zero, *empty], write)
        self.turns = turns if count is None else count
        self.histories = dict(zip(tensors, full, strict=True))

    def read(self, value: Value, turn: Value) -> Value:
        tensors = [call("list_get", self.histories[x], open_shape(x.shape), turn) for x in self._tensors[value]]
        return call("list_unpack", *tensors) if value.type.is_list else tensors[0]

    @staticmethod
    def _as_tensors(value: Value) -> Sequence[Value]:
        """A list cannot hold lists, such as the tape of an inner loop."""
        if not value.type.is_list:
            return [value]
        (layout,) = value.graph.add(find_op("list_layout"), [value], {})
        return [*value.graph.add(find_op("list_pack"), [value, layout], {}), layout]
