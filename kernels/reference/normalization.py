"""Normalisation by the data's own statistics, computed in float64."""

import math
from typing import Any

import numpy as np

from opgraph.dtypes import FLOAT64, Array
from opgraph.errors import Error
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


def _row_means(x: Array) -> Array:
    return np.asarray(x.sum(-1, keepdims=True) / x.shape[-1])


def _standardized(x: Array, epsilon: float) -> tuple[Array, Array]:
    """Return x's rows with a mean of 0 and a variance near 1, and what each was divided by."""
    wide = widen(x).astype(FLOAT64)
    centered = wide - _row_means(wide)
    deviation = np.sqrt(_row_means(np.square(centered)) + epsilon)
    return centered / deviation, deviation


def _scaled(y: Array, gamma: Array | None, beta: Array | None) -> Array:
    if gamma is not None:
        y *= widen(gamma)
    if beta is not None:
        y += widen(beta)
    return y


def layer_norm(x: Array, gamma: Array | None, beta: Array | None, *, epsilon: float) -> Array:
    return _scaled(_standardized(x, epsilon)[0], gamma, beta).astype(x.dtype)


def rms_norm(x: Array, gamma: Array | None, *, epsilon: float) -> Array:
    wide = widen(x).astype(FLOAT64)
    return _scaled(wide / np.sqrt(_row_means(np.square(wide)) + epsilon), gamma, None).astype(x.dtype)


def group_norm(x: Array, gamma: Array | None, beta: Array | None, *, groups: int, epsilon: float) -> Array:
    if x.shape[-1] % groups:
        raise Error("the groups do not divide the channels")
    items, pixels, width = len(x), math.prod(x.shape[1:-1]), x.shape[-1] // groups
    rows = x.reshape(items, pixels, groups, width).swapaxes(1, 2).reshape(items, groups, pixels * width)
    y = _standardized(rows, epsilon)[0].reshape(items, groups, pixels, width).swapaxes(1, 2)
    return _scaled(y.reshape(x.shape), gamma, beta).astype(x.dtype)


def layer_norm_grad(x: Array, dy: Array, gamma: Array | None, *, epsilon: float) -> Array:
    normal, deviation = _standardized(x, epsilon)
    slopes = widen(dy).astype(FLOAT64) * (1 if gamma is None else widen(gamma))
    return np.asarray((slopes - _row_means(slopes) - normal * _row_means(slopes * normal)) / deviation).astype(x.dtype)
