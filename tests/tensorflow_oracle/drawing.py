"""What a table of cases is written with.

    @case("Sum", "Max")
    def reduction(d):
        x = d.array(d.shape(), d.choice(NUMBERS))
        return d.call(x, d.axes(x.ndim), keep_dims=d.flag())

An array is fed. Plain Python becomes a constant (int32 or float32), as does `Constant(array)`. The inputs of a list
are given one by one. Attributes that the inputs tell, such as T and N, are filled in, and those that are None are left
out. A draw for whose dtypes TensorFlow has no kernel is passed over.
"""

import importlib
import pkgutil
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from opgraph.dtypes import GROUPS
from tensorflow_oracle import cases

FLOATS, INTEGERS = GROUPS["float"], GROUPS["integer"]
NUMBERS, ANY = (GROUPS[name] + FLOATS[:1] * 5 for name in ("number", "any"))  # float32 matters most
INDEXES, WIDE_FLOATS = GROUPS["index"], FLOATS[:2]
COMPLEX, STRING = GROUPS["complex"], np.dtype(object)
MOVABLE = (*ANY, STRING, STRING, COMPLEX[0])

_PIECES = [text.encode() for text in ("a", "b", "Ab", " ", " ", ",", ".", "\t", "\0", "é", "Σ", "ß", "語", "😀")]


@dataclass
class Constant:
    array: np.ndarray


@dataclass
class Call:
    op: str
    inputs: list  # arrays and Constants
    attrs: dict


@dataclass(frozen=True)
class Case:
    op: str
    table: str
    function: Callable
    # A pattern of TensorFlow's messages for calls that have a plain meaning, which opgraph may go on to compute.
    lenient: str | None = None
    # `canonical(call, results)` takes out of the results what TensorFlow leaves open, such as the sign of a vector.
    canonical: Callable | None = None
    # Whether the op works with its constants fed, and its arrays behind nodes of unknown dtype and rank.
    opaque: bool = True

    def draw(self, seed):
        return self.function(Draw(self.op, seed))


_CASES = {}


def case(*ops, **options):
    def register(function):
        for op in ops:
            assert op not in _CASES, f"{op} has two cases"
            _CASES[op] = Case(op, function.__module__.rpartition(".")[2], function, **options)
        return function

    return register


@cache
def all_cases():
    for module in pkgutil.iter_modules(cases.__path__):
        importlib.import_module(f"{cases.__name__}.{module.name}")
    return _CASES


class Draw:
    def __init__(self, op, seed):
        self.op, self.rng = op, np.random.default_rng([zlib.crc32(op.encode()), seed])

    def call(self, *inputs, **attrs):
        return Call(self.op, list(map(_as_input, inputs)), {k: v for k, v in attrs.items() if v is not None})

    def chance(self, share):
        return bool(self.rng.random() < share)

    def choice(self, options):
        return options[self.rng.integers(len(options))]

    def flag(self):
        """Return a bool, or None to leave the attribute at its default."""
        return self.choice([True, False, None])

    def int(self, low, high):
        """Both ends are included."""
        return int(self.rng.integers(low, high + 1))

    def size(self, least=0, most=4):
        """Sizes of zero are rare."""
        return 0 if least == 0 and self.chance(0.06) else self.int(max(least, 1), most)

    def shape(self, least_rank=0, most_rank=3, *, least=0, most=4):
        return tuple(self.size(least, most) for _ in range(self.int(least_rank, most_rank)))

    def broadcasting(self, count=2):
        """Return shapes that broadcast against each other."""
        shape = self.shape()
        starts = [self.int(0, len(shape)) if self.chance(0.3) else 0 for _ in range(count)]
        return [tuple(1 if self.chance(0.2) else size for size in shape[start:]) for start in starts]

    def axis(self, rank):
        return self.int(-rank, rank - 1)

    def axes(self, rank):
        chosen = self.rng.permutation(rank)[: self.int(0, rank)]
        return [int(axis) - rank * self.chance(0.4) for axis in chosen]

    def index(self, values, dtype=None):
        """Return a constant in int32 or int64."""
        return Constant(np.array(values, dtype or self.choice(INDEXES)))

    def uniform(self, shape, dtype, low, high):
        return np.asarray(self.rng.uniform(low, high, shape)).astype(dtype)

    def positions(self, shape, bound, dtype=None, *, stray=0.0):
        """Return indexes below the bound (or one for each of the last axis). With chance `stray`, one is outside."""
        indexes = np.asarray(self.rng.integers(np.maximum(bound, 1), size=shape), dtype or self.choice(INDEXES))
        if indexes.size and self.chance(stray):
            indexes.flat[-1] = self.choice([-1, np.ravel(bound)[-1]])
        return indexes

    def strings(self, shape, pieces=_PIECES, most=6):
        """Return strings that are each a few of the pieces."""
        array = np.empty(shape, object)
        for place in np.ndindex(array.shape):
            array[place] = b"".join(self.choice(pieces) for _ in range(self.int(0, most)))
        return array

    def array(self, shape, dtype="float32", *, special=False):
        """Return small numbers, some equal. With `special`, some arrays hold NaN, infinities or extreme integers."""
        dtype = np.dtype(dtype)
        if dtype.kind == "b":
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype.kind == "O":
            return self.strings(shape)
        if dtype.kind == "c":
            return np.asarray(self.array(shape, "float64") + 1j * self.array(shape, "float64"), dtype)
        if dtype.kind in "iu":
            array = np.asarray(self.rng.integers(-9 * (dtype.kind == "i"), 10, shape), dtype)
            odd = np.array([np.iinfo(dtype).min + (dtype.kind == "i"), np.iinfo(dtype).max, 0], dtype)
        else:
            array = self.rng.normal(0, 2, shape)
            array = np.asarray(np.round(array * 2) / 2 if self.chance(0.3) else array).astype(dtype)
            odd = np.array([np.nan, np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -1], dtype)
        if special and self.chance(0.4):
            return np.where(self.rng.random(shape) < 0.3, self.rng.choice(odd, shape), array)
        return array


def _as_input(given):
    if isinstance(given, np.ndarray | np.generic):
        return np.asarray(given)
    if isinstance(given, Constant):
        return given
    array = np.array(given, object if isinstance(given, bytes) else None)
    if array.dtype.kind in "if":
        array = array.astype("float32" if array.dtype.kind == "f" and array.size else "int32")
    return Constant(array)
