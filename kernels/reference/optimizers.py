"""The steps of optimisers."""

import numpy as np

from opgraph.dtypes import Array


def adam_step(
    weights: Array,
    gradient: Array,
    first: Array,
    second: Array,
    rate: Array,
    correction: Array,
    kept: Array,
    *,
    beta1: float,
    beta2: float,
    epsilon: float,
) -> list[Array]:
    first, second = beta1 * first + (1 - beta1) * gradient, beta2 * second + (1 - beta2) * gradient * gradient
    moved = weights * kept - rate * first / (np.sqrt(second * correction) + epsilon)
    return [np.asarray(each, weights.dtype) for each in (moved, first, second)]
