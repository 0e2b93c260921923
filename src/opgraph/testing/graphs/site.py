"""A graph under construction, and the pieces from which its motifs are made."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import Array
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.testing.calls.tape import Tape

CHANNELS = (1, 2, 3, 4, 8, 8, 16, 16, 17, 24, 32, 40)
_WHOLE_SPREAD = 7


class Site:
    """Any tensor of rank 3 or more serves as a picture in `layout`. Only its first size may be symbolic."""

    def __init__(self, layout: str, dtype: str, *, is_whole: bool = False) -> None:
        self.graph = Graph()
        self.layout, self.dtype = layout, dtype
        self.is_whole = is_whole  # whether weights and other operands are whole numbers
        self.feeds: dict[Value, Array] = {}
        self.tape = Tape(b"")
        self.depth = 0  # of branches and loops
        self._random = np.random.default_rng(0)

    def pick(self, *options: Any) -> Any:
        return self.tape.pick(options)

    def channel_axis(self, x: Value) -> int:
        return len(x.type.sizes) - 1 if self.layout == "channels_last" else 1

    def spatial_axes(self, x: Value) -> list[int]:
        return [axis for axis in range(1, len(x.type.sizes)) if axis != self.channel_axis(x)]

    def channels(self, x: Value) -> int:
        return int(x.type.sizes[self.channel_axis(x)])

    def lengths(self, x: Value) -> list[int]:
        return [int(x.type.sizes[axis]) for axis in self.spatial_axes(x)]

    def numbers(self, shape: Sequence[int], low: float = -1, high: float = 1) -> Array:
        drawn = self._random.uniform(low, high, shape)
        return np.asarray(np.rint(drawn * _WHOLE_SPREAD) if self.is_whole else drawn, self.dtype)

    def fed(self, array: Array, shape: Sequence[Any] | None = None) -> Value:
        value = self.graph.input(f"input{len(self.feeds)}", array.shape if shape is None else shape, array.dtype)
        self.feeds[value] = array
        return value

    def operand(self, array: Array) -> Value:
        """Return a constant as a rule, but at times a parameter or a feed, which fewer rewrites may touch."""
        kind = self.pick(*["constant"] * 6, "parameter", "fed")
        if kind == "parameter":
            return self.graph.parameter(f"parameter{len(self.graph.nodes)}", array)
        return self.fed(array) if kind == "fed" else self.graph.constant(array)

    def weights(self, shape: Sequence[int], summed: int | None = None) -> Value:
        """Return weights that keep a result near 1, where each element of it sums so many products."""
        limit = 1 / _WHOLE_SPREAD if self.is_whole else math.sqrt(3 / (summed or math.prod(shape[1:])))
        return self.operand(self.numbers(shape, -limit, limit))

    def along(self, x: Value, axis: int, low: float = -1, high: float = 1) -> Value:
        """Return an operand that varies along one axis of x."""
        sizes = x.type.sizes
        shape = [1] * self.pick(0, axis) + [int(sizes[axis])] + [1] * (len(sizes) - axis - 1)
        return self.operand(self.numbers(shape, low, high))

    def pictures(self) -> list[Value]:
        """Return the values outside branches and loops that a motif can read, the latest first."""
        values = (value for node in reversed(self.graph.nodes) for value in node.outputs)
        computed = (value for value in values if value.node.operands or value is self.graph.inputs[0])
        return [value for value in computed if value.dtype == self.dtype and _is_picture(value)]


def _is_picture(value: Value) -> bool:
    sizes = value.shape or ()
    return len(sizes) >= 3 and all(isinstance(size, int) and size > 0 for size in sizes[1:])
