"""Calls to the ops whose strings must spell something, or whose rows must add up."""

import base64
import io
import struct
import wave
from collections.abc import Sequence

import numpy as np
from hypothesis import strategies as st

from opgraph.dtypes import INT32, INT64, STRING, Array
from opgraph.testing.strategies import SIZES, Sketch, shapes


def _drawn_from(draw: st.DrawFn, texts: Sequence[bytes], shape: tuple[int, ...]) -> Array:
    return np.resize(np.array(draw(st.permutations(texts)), STRING), shape)


def parse_numbers(draw: st.DrawFn, breaking: str | None) -> Sketch:
    return {"x": _drawn_from(draw, [b"0", b"7", b" +12 ", b"100"], draw(shapes()))}


def decode_base64(draw: st.DrawFn, breaking: str | None) -> Sketch:
    texts = [base64.urlsafe_b64encode(data) for data in (b"", b"\xff\xfe", b"a", b"abc")]
    return {"x": _drawn_from(draw, [*texts, b"YQ"], draw(shapes()))}


def split_fields(draw: st.DrawFn, breaking: str | None) -> Sketch:
    lines = _drawn_from(draw, [b"a,,1", b'"a",b,', b",,"], draw(shapes()))
    return {"lines": lines, "delimiter": np.array(b",", STRING), "count": 3}


def _counts(draw: st.DrawFn) -> Array:
    return np.array(draw(st.lists(SIZES, max_size=4)), INT64)


def ngrams(draw: st.DrawFn, breaking: str | None) -> Sketch:
    counts = _counts(draw)
    return {"tokens": (int(counts.sum()),), "counts": counts}


def pad_rows(draw: st.DrawFn, breaking: str | None) -> Sketch:
    counts = _counts(draw)
    return {"values": (int(counts.sum()),), "counts": counts}


def encode_characters(draw: st.DrawFn, breaking: str | None) -> Sketch:
    counts = _counts(draw)
    return {"codes": np.resize(np.array([97, 0, 233, 0x1F600], INT32), counts.sum()), "counts": counts}


def _field(number: int, data: bytes) -> bytes:
    return bytes([number << 3 | 2, len(data)]) + data


def parse_examples(draw: st.DrawFn, breaking: str | None) -> Sketch:
    lists = {
        b"s": (1, _field(1, b"ab") * 2),
        b"f": (2, _field(1, struct.pack("<2f", 1, -2))),
        b"i": (3, b"\x08\x05" * 2),
    }
    entries = [_field(1, _field(1, key) + _field(2, _field(*held))) for key, held in lists.items()]
    records = _drawn_from(draw, [_field(1, b"".join(entries[:count])) for count in range(4)], (draw(SIZES),))
    keys = draw(st.lists(st.sampled_from(list(lists)), min_size=1, unique=True))
    words = [
        {b"s": "string", b"f": "float32", b"i": "int64"}[key] + draw(st.sampled_from(("", "[2]", "[1,2]")))
        for key in keys
    ]
    if breaking is not None:
        words = ["bool", *words[1:]] if breaking == "well_formed" else [*words, "int64"]
    return {"records": records, "keys": np.array(keys, STRING), "form": " ".join(words)}


def decode_wav(draw: st.DrawFn, breaking: str | None) -> Sketch:
    file, channels = io.BytesIO(), draw(st.integers(1, 3))
    with wave.open(file, "wb") as sound:
        sound.setparams((channels, 2, 8000, 0, "NONE", ""))
        sound.writeframes(np.arange(channels * draw(SIZES), dtype=np.int16).tobytes())
    return {"data": np.array(file.getvalue(), STRING)}
