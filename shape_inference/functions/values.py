"""Symbolic values of small integer results, for ops whose reference kernel cannot compute with symbols.

An argument is an array of sizes, or the TensorType of an input whose values are not tracked.
"""

import numpy as np

from opgraph.dtypes import Array, DType
from opgraph.shape_inference import sizes
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import NotKnownYet


def shape_of(x: Array | TensorType, *, dtype: DType) -> Array:
    return np.array(x.shape, dtype=object)


def cast(x: Array | TensorType, *, dtype: DType) -> Array:
    if isinstance(x, TensorType) or dtype.itemsize < 4 or dtype.kind == "u":
        raise NotKnownYet  # a narrow type would wrap
    return x


def maximum(x: Array, y: Array) -> Array:
    return np.asarray(np.frompyfunc(sizes.maximum, 2, 1)(x, y), dtype=object)


def minimum(x: Array, y: Array) -> Array:
    return np.asarray(np.frompyfunc(sizes.minimum, 2, 1)(x, y), dtype=object)
