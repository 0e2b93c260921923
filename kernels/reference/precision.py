"""Computing on half-width floats in float32."""

import functools
from collections.abc import Callable
from typing import Any

from opgraph.dtypes import Array, accumulator


def widen(x: Array) -> Array:
    return x.astype(accumulator(x.dtype), copy=False)


def widened(kernel: Callable[..., Any]) -> Callable[..., Array]:
    """Run a kernel on widened inputs, and round its one result to the dtype of the first."""

    @functools.wraps(kernel)
    def run(*inputs: Array | None, **attrs: Any) -> Any:
        first = inputs[0]
        assert first is not None
        result = kernel(*(None if x is None else widen(x) for x in inputs), **attrs)
        return result.astype(first.dtype, copy=False) if hasattr(result, "astype") else first.dtype.type(result)

    return run
