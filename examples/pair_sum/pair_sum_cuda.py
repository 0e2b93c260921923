"""The cuda kernel of pair_sum. It takes and returns CuPy arrays, as every user's cuda kernel does."""

from typing import Any

import cupy

# T stands for either dtype of the declaration. Inputs are dense, so pair i starts at element 2 * i.
_add_pairs = cupy.ElementwiseKernel("raw T x", "T y", "y = x[2 * i] + x[2 * i + 1]", "pair_sum")


def pair_sum(x: Any) -> Any:
    rows, length = x.shape
    return _add_pairs(x, cupy.empty((rows, length // 2), x.dtype))
