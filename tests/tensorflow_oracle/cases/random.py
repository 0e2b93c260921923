"""Random numbers: the values of the stateless ops, and the types of the others."""

import numpy as np

from tensorflow_oracle.drawing import ANY, FLOATS, INDEXES, case


def _types(call, results):
    return list(map(np.zeros_like, results))


@case("RandomUniform", "RandomStandardNormal", "TruncatedNormal", canonical=_types)
def floats(d):
    return d.call(d.index(d.shape()), dtype=d.choice(FLOATS), seed=d.choice([None, 7]), seed2=d.choice([None, 1]))


@case("RandomUniformInt", canonical=_types)
def integers(d):
    dtype = d.choice(INDEXES)
    return d.call(d.index(d.shape()), np.array(d.int(-5, 1), dtype), np.array(d.int(0, 5), dtype))


@case("RandomShuffle", canonical=lambda call, results: [np.sort(results[0], axis=0)])
def shuffle(d):
    return d.call(d.array(d.shape(1), d.choice(ANY)))


@case("Multinomial", canonical=_types)
def draw_classes(d):
    logits = d.array((d.size(), d.size(1)), d.choice(FLOATS))
    return d.call(logits, d.size(), output_dtype=d.choice([None, *INDEXES]))


@case("StatelessRandomGetKeyCounter", "StatelessRandomGetKeyCounterAlg")
def key_and_counter(d):
    return d.call(d.array(2, d.choice(INDEXES), special=True))


@case("StatelessRandomUniform", "StatelessRandomNormal")
def from_seed(d):
    return d.call(d.index(d.shape()), d.array(2, d.choice(INDEXES), special=True), dtype=d.choice([None, *FLOATS]))


@case("StatelessRandomUniformInt", "StatelessRandomUniformIntV2", opaque=False)
def stateless_integers(d):
    dtype, state = d.choice(INDEXES), [d.array(1, "uint64"), d.array(2, "uint64"), 1]
    bounds = np.sort(d.array(2, dtype, special=True))
    return d.call(d.index(d.shape()), *(state if d.op.endswith("V2") else [d.array(2, dtype)]), *bounds)


@case("StatelessRandomUniformV2", "StatelessRandomNormalV2", opaque=False)
def from_key_and_counter(d):
    key, counter = (d.array(size, "uint64", special=True) for size in (1, 2))
    return d.call(d.index(d.shape()), key, counter, d.choice([1, 3]), dtype=d.choice([None, *FLOATS]))
