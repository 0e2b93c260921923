"""Contractions and matrix factorisations. The latter are LAPACK's, in float64."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import FLOAT64, INT64, Array
from opgraph.errors import Error, import_extra
from opgraph.kernels.reference.precision import widen, widened

_SINGULAR = "the matrix is singular"


def _float64(x: Array) -> Array:
    return widen(x).astype(FLOAT64)


def _factors(factorise: Callable[[Array], Sequence[Array]], x: Array) -> list[Array]:
    """Return the factors in the dtype of x. Those of a matrix with a NaN or an infinity are NaN."""
    is_finite = np.asarray(np.isfinite(widen(x)).all(axis=(-2, -1)))
    factors = factorise(np.where(is_finite[..., None, None], _float64(x), 0))
    for factor in factors:
        factor[~is_finite] = np.nan
    return [factor.astype(x.dtype) for factor in factors]


@widened
def einsum(*xs: Array, equation: str) -> Any:
    return np.einsum(equation, *xs)


def solve(a: Array, b: Array) -> Array:
    if b.ndim < 2:
        raise Error("b is no matrix")
    try:
        return np.linalg.solve(_float64(a), _float64(b)).astype(a.dtype)
    except np.linalg.LinAlgError:
        raise Error(_SINGULAR) from None


def log_determinant(x: Array) -> list[Array]:
    return [np.asarray(part).astype(x.dtype) for part in np.linalg.slogdet(_float64(x))]


def cholesky(x: Array) -> Array:
    _require_square(x)
    lower = np.empty(x.shape, x.dtype)
    for place in np.ndindex(x.shape[:-2]):
        try:
            lower[place] = np.linalg.cholesky(_float64(x[place]))
        except np.linalg.LinAlgError:
            lower[place] = np.tril(np.full(x.shape[-2:], np.nan))
    return lower


def lu(x: Array) -> tuple[Array, Array]:
    _require_square(x)
    linalg = import_extra("scipy.linalg", "science")
    triangles, rows = np.empty(x.shape, x.dtype), np.empty(x.shape[:-1], INT64)
    for place in np.ndindex(x.shape[:-2]) if x.size else ():
        order, lower, upper = linalg.lu(_float64(x[place]), p_indices=True, check_finite=False)
        if not upper.diagonal().all():
            raise Error(_SINGULAR)
        triangles[place], rows[place] = np.tril(lower, -1) + upper, np.argsort(order)
    return triangles, rows


def qr(x: Array, *, full: bool) -> list[Array]:
    return _factors(lambda matrices: np.linalg.qr(matrices, "complete" if full else "reduced"), x)


def svd(x: Array, *, full: bool) -> tuple[Array, Array, Array]:
    u, s, v = _factors(lambda matrices: np.linalg.svd(matrices, full_matrices=full), x)
    return s, u, np.swapaxes(v, -1, -2)


def symmetric_eigen(x: Array) -> list[Array]:
    _require_square(x)
    return _factors(np.linalg.eigh, np.tril(x))


def _require_square(x: Array) -> None:
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise Error("the matrix is not square")
