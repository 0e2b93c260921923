"""Batch norm with the batch's own statistics, computed in float64."""

import math
from typing import Any

import numpy as np

from opgraph.dtypes import FLOAT64, Array
from opgraph.kernels.reference.precision import widen


def _rows(x: Array, layout: str) -> Array:
    """Return one row for each position, and one column for each channel."""
    moved = widen(x if layout == "channels_last" else np.moveaxis(x, 1, -1))
    return moved.reshape(math.prod(moved.shape[:-1]), moved.shape[-1]).astype(FLOAT64)


def _like(rows: Array, x: Array, layout: str) -> Array:
    if layout == "channels_last":
        return rows.reshape(x.shape).astype(x.dtype)
    return np.moveaxis(rows.reshape(len(x), *x.shape[2:], x.shape[1]), -1, 1).astype(x.dtype)


def normalize_batch(x: Array, gamma: Array, beta: Array, *, epsilon: float, layout: str) -> tuple[Any, ...]:
    rows = _rows(x, layout)
    mean = rows.sum(0) / len(rows)
    variance = np.square(rows - mean).sum(0) / len(rows)
    y = (rows - mean) / np.sqrt(variance + epsilon) * gamma + beta
    return _like(y, x, layout), mean.astype(gamma.dtype), variance.astype(gamma.dtype)


def normalize_batch_grad(
    x: Array, dy: Array, gamma: Array, mean: Array, inv_std: Array, *, layout: str
) -> tuple[Any, ...]:
    normalized, upstream = (_rows(x, layout) - mean) * inv_std, _rows(dy, layout)
    dbeta, dgamma = upstream.sum(0), (upstream * normalized).sum(0)
    dx = (upstream - (dbeta + normalized * dgamma) / len(upstream)) * gamma * inv_std
    return _like(dx, x, layout), dgamma.astype(gamma.dtype), dbeta.astype(gamma.dtype)
