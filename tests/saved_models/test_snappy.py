"""Compressed blocks of a checkpoint's index, against another implementation."""

from io import BytesIO
from random import Random

import cramjam
import pytest
from google.protobuf.message import DecodeError

from opgraph.importers.streams import read_varint
from opgraph.importers.tensorflow.saved_model.snappy import expanded


def ours(block):
    stream = BytesIO(block)
    return expanded(stream, read_varint(stream))


def text(random):
    words = [random.randbytes(random.choice((1, 2, 5, 9, 70, 300, 3000))) for _ in range(6)]
    return b"".join(random.choice(words) * random.choice((1, 1, 30)) for _ in range(random.randrange(12)))


def test_what_a_library_compresses_comes_back():
    for seed in range(100):
        plain = text(Random(seed))
        assert ours(bytes(cramjam.snappy.compress_raw(plain))) == plain


def test_the_widest_lengths_and_distances():
    assert ours(b"\x07" + b"\xfc\x01\0\0\0ab" + b"\x13\x02\0\0\0") == b"abababa"


def test_a_damaged_block_is_refused_as_the_library_refuses_it():
    refused = 0
    for random in map(Random, range(300)):
        block = bytearray(cramjam.snappy.compress_raw(bytes(random.choices(b"abc", k=100))))
        block[random.randrange(1, len(block))] = random.randrange(256)
        try:
            wanted = bytes(cramjam.snappy.decompress_raw(block))
        except cramjam.DecompressionError:
            refused += 1
            with pytest.raises(DecodeError, match=r"compressed block|past its end"):
                ours(block)
        else:
            assert ours(block) == wanted
    assert 0 < refused < 300
