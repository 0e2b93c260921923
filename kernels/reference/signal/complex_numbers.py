"""Between complex numbers and their parts."""

import numpy as np

from opgraph.dtypes import Array


def as_complex(real: Array, imag: Array) -> Array:
    z = np.empty(np.broadcast_shapes(real.shape, imag.shape), np.result_type(real.dtype, np.complex64))
    z.real, z.imag = real, imag  # arithmetic would turn an infinite part into NaN
    return z


def as_pairs(z: Array) -> Array:
    return np.stack([z.real, z.imag], -1)
