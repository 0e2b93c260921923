"""Hashes of strings that stay the same from release to release."""

from opgraph.dtypes import INT64, UINT64, Array
from opgraph.errors import import_extra
from opgraph.kernels.reference.text.arrays import mapped


def fingerprint(x: Array) -> Array:
    return mapped(import_extra("farmhash", "text").fingerprint64, x, UINT64)


def siphash(x: Array, key: Array) -> Array:
    hashed, secret = import_extra("siphash24", "text").siphash24, key.astype("<u8").tobytes()
    return mapped(lambda text: hashed(text, key=secret).intdigest(), x, INT64).view(UINT64)
