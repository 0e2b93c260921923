"""Special functions, which SciPy computes in float64."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from opgraph.dtypes import FLOAT64, Array
from opgraph.errors import import_extra
from opgraph.kernels.reference.precision import widen, widened

atan2 = widened(np.arctan2)

_SCIPY_NAMES = {"dawson": "dawsn", "exponential_integral": "expi", "normal_quantile": "ndtri", "spence": "spence"}


def _scipy() -> ModuleType:
    return import_extra("scipy.special", "science")


def _in_float64(kernel: Callable[..., Any]) -> Callable[..., Array]:
    @functools.wraps(kernel)
    def run(*inputs: Array, **attrs: Any) -> Array:
        return np.asarray(kernel(*(widen(x).astype(FLOAT64) for x in inputs), **attrs)).astype(inputs[0].dtype)

    return run


def next_after(x: Array, y: Array) -> Any:
    return np.nextafter(x, y)


@_in_float64
def log_gamma(x: Array) -> Any:
    return _scipy().gammaln(np.where(np.isinf(x), np.inf, x))


@_in_float64
def special(x: Array, *, function: str) -> Any:
    if function.startswith("fresnel"):
        return _scipy().fresnel(x)[function == "fresnel_cos"]
    if "bessel" in function:
        return getattr(_scipy(), function[-2:] + "e" * function.startswith("scaled"))(x)
    return getattr(_scipy(), _SCIPY_NAMES[function])(x)


@_in_float64
def polygamma(x: Array, order: Array) -> Any:
    # At a pole of even order the two sides have opposite signs.
    is_pole = (order % 2 == 0) & (x <= 0) & (x == np.floor(x))
    return np.where((order < 0) | is_pole, np.nan, _scipy().polygamma(order, x))


@_in_float64
def zeta(x: Array, y: Array) -> Any:
    # At a pole the two sides agree only for an even power.
    return np.where((y <= 0) & (y == np.floor(y)) & (x % 2 != 0) & (x != 1), np.nan, _scipy().zeta(x, y))


@_in_float64
def lower_gamma(shape: Array, x: Array) -> Any:
    return np.where(shape > 0, _scipy().gammainc(shape, x), np.nan)


@_in_float64
def upper_gamma(shape: Array, x: Array) -> Any:
    return np.where(shape > 0, _scipy().gammaincc(shape, x), np.nan)


@_in_float64
def incomplete_beta(a: Array, b: Array, x: Array) -> Any:
    return np.where((a > 0) & (b > 0), _scipy().betainc(a, b, x), np.nan)
