"""Matrix products."""

import numpy as np

from opgraph.dtypes import Array
from opgraph.kernels.reference.precision import widened


@widened
def matmul(a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array:
    return np.matmul(np.swapaxes(a, -1, -2) if transpose_a else a, np.swapaxes(b, -1, -2) if transpose_b else b)
