"""Finite differences, which contradict a gradient only where they can be trusted."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import FLOAT32, FLOAT64, FLOATS, Array
from opgraph.testing.properties import NothingToCheck
from opgraph.testing.rounding import HALVES, epsilon

# A corner of the function may lie within a long step, and rounding may swamp a short one.
_STEPS = {FLOAT64: (1e-6, 1e-7, 1e-5, 1e-8, 1e-4, 1e-9, 1e-3), FLOAT32: (1e-2, 3e-3, 1e-3, 3e-2)}
_TINY_STEPS = {FLOAT64: 1e-9, FLOAT32: 1e-5}
TOLERANCES = {FLOAT64: 1e-5, FLOAT32: 5e-3} | dict.fromkeys(HALVES, 0.15)


class Slopes:
    def __init__(self, function: Callable[[Sequence[Any]], list[Any]], point: Sequence[Any]) -> None:
        self._function, self._point = function, point
        self.results = function(point)
        if not all(np.isfinite(result).all() for result in self.results if result.dtype in FLOATS):
            raise NothingToCheck

    def contradiction(
        self, place: int, gradient: Array, weights: Mapping[int, Array], tolerance: float, random: np.random.Generator
    ) -> tuple[float, float] | None:
        """Return the gradient's slope in a random direction and the true one, if two steps agree on another.

        The gradient is that of the weighted sum of some results, for the array at `place`.
        """
        x = self._point[place]
        precision = max([x.dtype, *(self.results[at].dtype for at in weights)], key=epsilon)
        if precision not in _STEPS or not x.size:
            return None
        tolerance = max(tolerance, TOLERANCES[precision])
        spread = float(np.std(x)) or float(np.abs(x).max()) or 1
        direction = random.uniform(-1, 1, x.shape) * (spread / 2 if not 0.1 < spread < 4 else 1)
        with np.errstate(all="ignore"):
            terms = gradient.astype(FLOAT64) * direction
            claimed, size = float(terms.sum()), float(np.linalg.norm(np.nan_to_num(terms, posinf=0, neginf=0)))
            noise = epsilon(precision) * float(np.linalg.norm([np.linalg.norm(self.results[at]) for at in weights]))
            trusted: list[float] = []
            for step in _STEPS[precision]:
                ahead, behind = (self._change(place, direction * by, weights) / by for by in (step, -step))
                slope = (ahead + behind) / 2
                allowed = tolerance * (max(size, abs(slope)) + 0.1)
                if abs(slope - claimed) <= allowed:
                    return None
                if abs(ahead - behind) <= allowed and noise / step <= allowed:
                    trusted.append(slope)
        for at, slope in enumerate(trusted):
            allowed = tolerance * (max(size, abs(slope)) + 0.1)
            if any(abs(slope - other) <= allowed / 2 for other in trusted[:at]):
                return claimed, slope
        return None

    def smoothly_changed_by(self, place: int) -> int | None:
        """Return the place of a result that follows tiny moves of an array evenly on both sides, as no jump does."""
        x = self._point[place]
        floats = [at for at, result in enumerate(self.results) if result.dtype in _TINY_STEPS]
        if x is None or x.dtype not in _TINY_STEPS:
            return None
        step = max(_TINY_STEPS[array.dtype] for array in (x, *(self.results[at] for at in floats)))
        move = np.random.default_rng(place).uniform(0.5, 1, x.shape) * step
        far, near, behind = (self._after(place, by * move) for by in (2, 1, -1))
        for at in floats:
            if far[at].shape == near[at].shape == behind[at].shape == self.results[at].shape:
                changes = np.diff([behind[at], self.results[at], near[at], far[at]], axis=0)
                if (np.ptp(changes, axis=0) < np.abs(changes[1]) / 4).any():
                    return at
        return None

    def _after(self, place: int, move: Array) -> list[Any]:
        moved = np.asarray(self._point[place] + move).astype(self._point[place].dtype)
        return self._function([*self._point[:place], moved, *self._point[place + 1 :]])

    def _change(self, place: int, move: Array, weights: Mapping[int, Array]) -> float:
        """Return how the weighted sum changes, or NaN if the move leaves what the function can take."""
        try:
            results = self._after(place, move)
            changes = ((results[at] - self.results[at]) * weight.astype(FLOAT64) for at, weight in weights.items())
            return float(sum(change.sum() for change in changes))
        except Exception:
            return float("nan")
