"""A toy task on tokens: each sequence holds one of the tokens 1, 2 and 3 among others, and that is its class."""

import numpy as np

CLASSES, VOCABULARY = 3, 12


def token_sequences(rng, count):
    """Return sequences of 3 to 12 tokens, filled up with 0 to a length that changes from call to call, and classes."""
    width, labels = rng.integers(6, 13), rng.integers(CLASSES, size=count)
    lengths = rng.integers(3, width + 1, count)
    sequences = rng.integers(CLASSES + 1, VOCABULARY, (count, width)) * (np.arange(width) < lengths[:, None])
    sequences[np.arange(count), rng.integers(lengths)] = labels + 1
    return sequences, labels


def accuracy_of(predict):
    sequences, labels = token_sequences(np.random.default_rng(1000), 200)
    return np.mean(predict(sequences).argmax(1) == labels)
