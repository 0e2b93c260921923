"""How far rounding may move each element of a graph's results.

The graph is run in float64, and again with noise at every node. An element's margin is how far the noise moved it, so
it is as small as the values that the element was made from, whatever the rest of the tensor holds.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from opgraph.dtypes import FLOAT32, FLOAT64, FLOATS, Array
from opgraph.graph.graph import Graph
from opgraph.graph.value import Node, Value
from opgraph.runtime.eager import eager, run_now

_NOISE = {FLOAT32: 1e-3, FLOAT64: 1e-9}  # so far above rounding that no element meets less in all the trials
_TRIALS = 3
_UNDERFLOW = 1e-32
_LARGEST_EXACT = 4096  # sums of such whole numbers, under small whole weights, fit float32
_WEIGHTED = ("conv", "deconv")

Noise = Callable[[Array], Array]  # gives a small random factor for each element


def expected_with_margins(graph: Graph, feeds: Mapping[Value, Array]) -> list[tuple[Array, Array]]:
    """Return each output of a graph without branches or loops, and the error that each of its elements may have."""
    expected = _evaluate(graph, feeds, _apply)
    margins = [np.zeros_like(result) for result in expected]
    size = _NOISE[next(iter(feeds.values())).dtype]
    for seed in range(_TRIALS):
        for signed in (size, -size):  # so that one of the two crosses a nearby corner, such as a relu's
            noise = partial(_draw, np.random.default_rng(seed), signed)
            moved = _evaluate(graph, feeds, partial(_apply_with_noise, noise))
            margins = [np.maximum(most, _distance(a, b)) for most, a, b in zip(margins, moved, expected, strict=True)]
    return list(zip(expected, margins, strict=True))


def excess(got: Array, expected: Array, margin: Array) -> str | None:
    """Describe the first element that lies outside its margin, if there is one."""
    if got.shape != expected.shape:
        return f"of shape {got.shape}, not {expected.shape}"
    wrong = _distance(got, expected) > margin
    if not wrong.any():
        return None
    place = tuple(np.argwhere(wrong)[0].tolist())
    return f"{got[place]} at {place}, not within {margin[place]:.3g} of {expected[place]} ({wrong.sum()} elements)"


def _distance(a: Array, b: Array) -> Array:
    """NaN and each infinity are at no distance from themselves, and endlessly far from all else."""
    with np.errstate(invalid="ignore"):
        gap = abs(a - b)
    return np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, np.where(np.isnan(gap), np.inf, gap))


def _draw(random: np.random.Generator, size: float, like: Array) -> Array:
    return np.asarray(size * random.standard_normal(like.shape))


def _evaluate(
    graph: Graph, feeds: Mapping[Value, Array], apply: Callable[[Node, Sequence[Array | None]], list[Array]]
) -> list[Array]:
    known = {value: _wide(array) for value, array in feeds.items()}
    with eager(device="reference", optimize=False):
        for node in graph.nodes:
            if node.operands:
                results = apply(node, [None if value is None else known[value] for value in node.inputs])
                known.update(zip(node.outputs, results, strict=True))
            elif node.outputs[0] not in known:
                known[node.outputs[0]] = _wide(node.attrs["array"])
    return [known[value] for value in graph.outputs]


def _wide(array: Array) -> Array:
    return array.astype(FLOAT64) if array.dtype in FLOATS else array


def _apply(node: Node, operands: Sequence[Array | None]) -> list[Array]:
    attrs = {**node.attrs, "dtype": FLOAT64} if node.op.name == "cast" else node.attrs
    return list(run_now(node.op, operands, attrs, node.name))


def _apply_with_noise(noise: Noise, node: Node, operands: Sequence[Array | None]) -> list[Array]:
    """Shake the operands and the results. But whole numbers that come of whole numbers must be exact."""
    shaken = [_shaken(operand, noise) if operand is not None else None for operand in operands]
    if node.op.name in _WEIGHTED and (w := operands[1]) is not None:
        # An input may cost digits however small its own weight is.
        shaken[1] = w + noise(w) * abs(w).max()
    results = [_shaken(result, noise, _UNDERFLOW) for result in _apply(node, shaken)]
    if all(operand is None or _is_small_and_whole(operand).all() for operand in operands):
        pairs = zip(_apply(node, operands), results, strict=True)
        return [np.where(_is_small_and_whole(exact), exact, result) for exact, result in pairs]
    return results


def _shaken(array: Array, noise: Noise, least: float = 0) -> Array:
    if array.dtype != FLOAT64:
        return array
    factors = noise(array)
    return np.asarray(array * (1 + factors) + factors * least)


def _is_small_and_whole(array: Array) -> Array:
    return np.asarray((array == np.rint(array)) & (abs(array) <= _LARGEST_EXACT))
