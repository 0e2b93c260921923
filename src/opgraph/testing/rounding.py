"""How far rounding alone can take a sound kernel's results from the reference's, on one call.

A fixed tolerance serves small sums of ordinary values. For the rest, the reference itself tells: by how much it moves
when its inputs move by their last bits, and by how much when it computes in wider floats.
"""

import contextlib
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import ml_dtypes
import numpy as np

from opgraph.dtypes import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, FLOATS, INT64, INTEGERS, Array, DType, accumulator
from opgraph.registry.attributes import leaves
from opgraph.testing.calls.call import Call
from opgraph.testing.comparison import as_real
from opgraph.testing.running import definition_of, run_definition, widened

HALVES = (FLOAT16, BFLOAT16)

_ORDINARY = 8  # the largest value or attribute of an ordinary call
_TINY = 0.01
_LONG = 64  # terms of a sum
_MANY_SHARES = 256
_NUDGES = 4  # pairs of opposite ones
_WIDER = {FLOAT16: FLOAT64, BFLOAT16: FLOAT64, FLOAT32: FLOAT64, FLOAT64: np.longdouble}


def _limits(dtype: DType) -> Any:
    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def epsilon(dtype: DType) -> float:
    return float(_limits(dtype).eps)


def numbers_of(call: Call) -> list[Array]:
    arrays = (as_real(value) for value in call.values if isinstance(value, np.ndarray) and value.size)
    return [array for array in arrays if array.dtype in FLOATS or array.dtype in INTEGERS]


def is_demanding(call: Call) -> bool:
    """Whether the values are finite, and they, a size or an attribute are so large that the reference may overflow."""
    arrays = numbers_of(call)
    largest = [float(np.abs(array.astype(FLOAT64)).max()) for array in arrays]
    if not all(map(math.isfinite, largest)):
        return False
    attrs = (abs(x) for value in call.attrs.values() for x in leaves(value) if isinstance(x, int | float))
    is_long = any(max(array.shape, default=0) >= _LONG for array in arrays)
    is_tiny = any(0 < each < _TINY for each in largest)
    return is_long or is_tiny or max([0, *largest]) > _ORDINARY or max([0, *attrs]) > _ORDINARY / 2


def least_scale(call: Call, expected: Array) -> float:
    """Return the least that an error counts against. That is 1, as a small result mostly comes of cancellation.

    But the shares of a long axis, such as those of a softmax, are all small, and an error of 1e-3 would hide them.
    """
    if call.op.elementwise or expected.dtype not in FLOATS or (length := max(expected.shape, default=0)) < _MANY_SHARES:
        return 1
    largest = float(np.abs(expected.astype(FLOAT64)).max(initial=0))
    return largest if 1 / length <= largest < 1 else 1


class Rounding:
    def __init__(self, call: Call, expected: Sequence[Array]) -> None:
        self._call, self._expected = call, [as_real(result) for result in expected]
        self._is_demanding = is_demanding(call)
        self._floats = [array for array in numbers_of(call) if array.dtype in FLOATS]

    def slack(self, place: int, got: Array) -> Any:
        """Return the error that each element of a result may have. It is infinite where nothing can be said."""
        expected = self._expected[place]
        if expected.dtype not in FLOATS:
            return np.where(self._is_unsettled(place), np.inf, 0)
        with np.errstate(all="ignore"):
            values = expected.astype(FLOAT64)
            narrowest = max([expected.dtype, *(array.dtype for array in self._floats)], key=epsilon)
            spread = self._spread(values, [results[place] for results in self._nudged])
            slack = spread * (3 if narrowest in HALVES else 12) + 4 * self._spread(values, self._wider(place))
            largest = np.abs(values[np.isfinite(values)]).max(initial=0)
            slack += self._error_of_sums(expected) * (largest + spread / epsilon(narrowest))
            if self._is_demanding and numbers_of(self._call):
                errors = np.abs(as_real(got).astype(FLOAT64) - values)
                slack = self._with_cancellation(slack, errors, narrowest, least_scale(self._call, expected))
                is_lost = ~(np.abs(values) < float(_limits(expected.dtype).max) / 4)
                slack = np.where(is_lost | (np.isnan(values).any() and not self._call.op.elementwise), np.inf, slack)
        return slack

    def _with_cancellation(self, slack: Any, errors: Array, narrowest: DType, scale: float) -> Any:
        """A sound formula may cancel terms as large as its inputs, as relu(x) - relu(x - 6) does."""
        largest = max(float(np.abs(array.astype(FLOAT64)).max()) for array in numbers_of(self._call))
        if self._call.op.elementwise:
            return slack + 2 * epsilon(narrowest) * largest
        unit = epsilon(accumulator(narrowest)) * largest
        # Here and there it may then divide by a small number, as a normalisation of two near values does.
        is_rare = np.mean(errors > slack + 2 * unit) < 1 / 3
        return slack + (max(1000 * scale, 2) if is_rare else 2) * unit

    def _spread(self, values: Array, others: Sequence[Array]) -> Any:
        """An element may have kept its value by chance, so it is also allowed what is usual among its neighbours."""
        gaps = np.zeros(values.shape)
        for other in others:
            gap = np.abs(other.astype(FLOAT64) - values)
            is_lost = np.isfinite(values) & ~np.isfinite(gap) & self._is_demanding
            gaps = np.maximum(gaps, np.where(is_lost, np.inf, np.nan_to_num(gap, nan=0, posinf=0)))
        usual = gaps[np.isfinite(gaps)]
        return gaps if self._call.op.elementwise or not usual.size else np.maximum(gaps, np.quantile(usual, 0.9))

    def _error_of_sums(self, expected: Array) -> float:
        """Return the relative error of adding the terms one by one, in float32 at least."""
        arrays = [] if self._call.op.elementwise else numbers_of(self._call)
        terms = max((max(array.size // max(expected.size, 1), *array.shape, 0) for array in arrays), default=0)
        unit = max(epsilon(accumulator(dtype)) for dtype in (expected.dtype, *(array.dtype for array in self._floats)))
        return unit * max(2 * math.sqrt(terms), terms / 16) if terms >= _LONG else 0

    def _is_unsettled(self, place: int) -> Any:
        """Return where a whole number hangs on the last bits of a float, or has overflowed without saturating."""
        expected = self._expected[place]
        unsettled = np.zeros(expected.shape, bool)
        for other in (*(results[place] for results in self._nudged), *self._wider(place)):
            fits = expected.dtype not in INTEGERS or other.dtype not in INTEGERS or other.dtype == expected.dtype
            held = other if fits else np.clip(other, np.iinfo(expected.dtype).min, np.iinfo(expected.dtype).max)
            unsettled |= held != expected
        return unsettled

    def _wider(self, place: int) -> list[Array]:
        return [results[place] for results in self._in_wider_types]

    @cached_property
    def _in_wider_types(self) -> list[list[Array]]:
        wider = dict(_WIDER)
        if self._is_demanding:
            wider |= {dtype: INT64 for dtype in INTEGERS if dtype.itemsize < INT64.itemsize}
        with contextlib.suppress(Exception):
            return list(self._alike([run_definition(widened(self._call, wider), self._call.full_attrs)]))
        return []

    @cached_property
    def _nudged(self) -> list[list[Array]]:
        definition, found = definition_of(self._call, self._call.full_attrs), []
        for seed in range(_NUDGES if self._floats else 0):
            for sign in 1, -1:
                random = np.random.default_rng(seed)
                with contextlib.suppress(Exception):  # the values may have had to be in order
                    found.append(definition([_nudged(value, sign, random) for value in self._call.values]))
        return list(self._alike(found))

    def _alike(self, runs: Sequence[Sequence[Array]]) -> Iterator[list[Array]]:
        for results in ([as_real(result) for result in run] for run in runs):
            if [result.shape for result in results] == [result.shape for result in self._expected]:
                yield results


def _nudged(value: Any, sign: int, random: np.random.Generator) -> Any:
    """Move floats by their last bits. Small round ones stay, since ties between them are there on purpose."""
    if not isinstance(value, np.ndarray) or value.dtype not in FLOATS:
        return value
    wide = value.astype(FLOAT64)
    steps = random.uniform(0.5, 1, wide.shape) if value.dtype in HALVES else random.uniform(1, 4, wide.shape)
    with np.errstate(all="ignore"):
        moved = wide * (1 + sign * random.choice((-1, 1), wide.shape) * steps * epsilon(value.dtype))
        is_round = (np.abs(wide) <= _ORDINARY) & (wide * 2 % 1 == 0)
        return np.asarray(np.where(is_round, wide, moved)).astype(value.dtype)
