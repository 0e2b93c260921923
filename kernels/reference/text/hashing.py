"""Hashes of strings that stay the same from release to release."""

from opgraph.dtypes import INT64, UINT64, Array
from opgraph.errors import import_extra
from opgraph.kernels.reference.text.arrays import mapped

_MURMUR_FACTOR = 0xC6A4A7935BD1E995


def fingerprint(x: Array) -> Array:
    return mapped(import_extra("farmhash", "text").fingerprint64, x, UINT64)


def siphash(x: Array, key: Array) -> Array:
    hashed, secret = import_extra("siphash24", "text").siphash24, key.astype("<u8").tobytes()
    return mapped(lambda text: hashed(text, key=secret).intdigest(), x, INT64).view(UINT64)


def murmur_hash(x: Array, *, seed: int) -> Array:
    def hashed(text: bytes) -> int:
        state = seed ^ len(text) * _MURMUR_FACTOR
        for start in range(0, len(text), 8):
            word = int.from_bytes(text[start : start + 8], "little")
            if start + 8 <= len(text):
                word = _mixed(word * _MURMUR_FACTOR) * _MURMUR_FACTOR
            state = (state ^ word) * _MURMUR_FACTOR % 2**64
        return _mixed(_mixed(state) * _MURMUR_FACTOR)

    return mapped(hashed, x, UINT64)


def _mixed(number: int) -> int:
    number %= 2**64
    return number ^ number >> 47
