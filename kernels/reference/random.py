"""Random numbers."""

import ml_dtypes
import numpy as np

from opgraph.dtypes import FLOAT64, Array
from opgraph.errors import Error
from opgraph.kernels import seeds
from opgraph.kernels.reference.precision import widen

_LOW_WORD = 0xFFFFFFFF


def random_uniform(low: Array, high: Array, *, shape: tuple[int, ...]) -> Array:
    generator, dtype = seeds.generator(), low.dtype
    if 0 in shape:
        return np.empty(shape, dtype)
    if not low < high:
        raise Error(f"there is no number from {low} up to {high}")
    if dtype.kind == "i":
        return np.asarray(generator.integers(low, high, shape, dtype))
    # On this grid 1 + u is below 2 in the dtype itself, so floor(1 + u), dropout's mask that keeps all, is 1.
    steps = 1 << ml_dtypes.finfo(dtype).nmant  # type: ignore[no-untyped-call]
    fractions = generator.integers(steps, size=shape) / steps
    start, stop = widen(low).astype(FLOAT64), widen(high).astype(FLOAT64)
    drawn = np.asarray(start * (1 - fractions) + stop * fractions).astype(dtype)
    return np.where((drawn < high) & (drawn >= low), drawn, low)


def philox(key: Array, counter: Array, *, count: int) -> Array:
    """Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011)."""
    if key.shape != (2,) or counter.shape != (4,):
        raise Error("a key has two words and a counter four")
    words, carry = [], np.arange(count, dtype=np.uint64)
    for word in counter:
        words.append((carry + word) & _LOW_WORD)
        carry = (carry + word) >> 32
    for turn in range(10):
        first, second = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        low_key, high_key = (int(key[0]) + turn * 0x9E3779B9) & _LOW_WORD, (int(key[1]) + turn * 0xBB67AE85) & _LOW_WORD
        words = [
            second >> 32 ^ words[1] ^ low_key,
            second & _LOW_WORD,
            first >> 32 ^ words[3] ^ high_key,
            first & _LOW_WORD,
        ]
    return np.stack(words, -1).astype(np.uint32)
