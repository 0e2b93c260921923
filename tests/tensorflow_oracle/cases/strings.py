"""Strings: editing, searching, splitting, spelling and hashing."""

import base64

import numpy as np

from tensorflow_oracle.drawing import INDEXES, NUMBERS, STRING, Constant, case

_DAMAGED = [b"a", b" ", b"\xc3\xa9", b"\xc3", b"\x80", b"\xe8\xaa", b"\xff", b"\xed\xa0\x80", b"\xf0\x9f\x98\x80"]
_PATTERNS = [
    r'[!"#$%&()\*\+,-\./:;<=>?@\[\\\]^_`{|}~\']',
    *("[a-b,]", r"[\x00-a]", "[^a]", "[aé]", "[]a]", "[[:upper:]]", r"[\w]", "b ", "a", ""),
    *(".", "a*", "(a)|(b)", r"\s+", r"\b", "^.", "$", r"\pL+", "(?i)a.*", r"(\S+) (\S*)", "|a", "("),
]


@case("StringLower", "StringUpper")
def change_case(d):
    return d.call(d.strings(d.shape()), encoding=d.choice([None, "utf-8"]))


@case("StringStrip", "StringToHashBucket", "StringToHashBucketFast", "StringToHashBucketStrong")
def of_any_bytes(d):
    pieces = [*_DAMAGED, b"\t", b"\v", b"\0", b"a rather longer piece of text"]
    attrs = {"num_buckets": d.choice([1, 7, 1000, 2**63 - 1])} if "Hash" in d.op else {}
    key = [d.choice([0, 133, -5, 2**62]) for _ in range(2)] if "Strong" in d.op else None
    return d.call(d.strings(d.shape(), pieces, d.choice([3, 30])), key=key, **attrs)


@case("StringLength")
def length(d):
    x = d.strings(d.shape(), _DAMAGED) if d.chance(0.3) else d.strings(d.shape())
    return d.call(x, unit=d.choice([None, "BYTE", "UTF8_CHAR"]))


@case("Substr", lenient="pos -\\d out of range")
def substring(d):
    x, dtype = d.strings(d.shape(0, 2)) + np.array(b"\xc3\xa9b", STRING), d.choice(INDEXES)
    shape = d.choice([(), np.shape(x)])
    start, count = (
        np.asarray(d.rng.integers(low, high, shape), dtype) for low, high in ((-2, 3 + d.chance(0.2)), (-1, 6))
    )
    return d.call(np.asarray(x, STRING), start, count, unit=d.choice([None, "UTF8_CHAR"]))


@case("StringJoin")
def join(d):
    shape = d.shape()
    return d.call(
        *(d.strings(d.choice([shape, shape, ()])) for _ in range(d.int(1, 3))), separator=d.choice([None, ", "])
    )


@case("ReduceJoin")
def reduce_join(d):
    x = d.strings(d.shape(1), most=2)
    axes = d.axes(x.ndim) if d.chance(0.7) else d.axis(x.ndim)
    return d.call(x, axes, keep_dims=d.flag(), separator=d.choice([None, "-"]))


@case("UnsortedSegmentJoin")
def join_segments(d):
    shape, count = d.shape(1, 2, least=1), d.int(1, 4)
    segments = d.positions(shape, count, stray=0.1)
    return d.call(
        d.strings((*shape, *d.shape(0, 1, least=1)), most=2), segments, count, separator=d.choice([None, "-"])
    )


@case("RegexReplace", "StaticRegexReplace", "RegexFullMatch", "StaticRegexFullMatch")
def regex(d):
    x = d.strings(d.shape(1, 2), _DAMAGED) if d.chance(0.2) else d.strings(d.shape(0, 2))
    given, attrs = {"pattern": d.choice(_PATTERNS)}, {}
    if "Replace" in d.op:
        groups = [r"\2-\1"] if given["pattern"].count(")") == 2 else []
        given["rewrite"] = d.choice(["", "", " ", "é!", r"<\0>", "\\\\0", *groups])
        attrs["replace_global"] = d.flag()
    if "Static" in d.op:
        return d.call(x, **given, **attrs)
    return d.call(x, *(text.encode() for text in given.values()), **attrs)


@case("StringSplit")
def split_at_bytes(d):
    return d.call(d.strings(d.size()), d.choice([b"", b" ", b", ", b"ab."]), skip_empty=d.flag())


@case("StringSplitV2")
def split(d):
    return d.call(
        d.strings(d.size()), d.choice([b"", b"", b" ", b", ", b"b"]), maxsplit=d.choice([None, None, 0, 1, 2])
    )


def _splits(d, dtype):
    return np.cumsum([0, *d.positions(d.size(), 5)], dtype=dtype)


@case("StringNGrams")
def ngrams(d):
    splits, pad, keep_short = _splits(d, d.choice(INDEXES)), d.choice([0, 0, -1, 1, 2]), d.chance(0.5)
    return d.call(
        d.strings(splits[-1], most=2),
        splits,
        separator=d.choice([" ", "", "|"]),
        ngram_widths=[d.int(1, 5) for _ in range(d.int(1, 2))],
        left_pad=d.choice(["", "<"]),
        right_pad=">",
        pad_width=pad,
        preserve_short_sequences=keep_short,
    )


@case("UnicodeDecode", "UnicodeTranscode")
def decode_characters(d):
    x = d.strings(d.shape(), _DAMAGED) if d.chance(0.4) else d.strings(d.shape())
    attrs = {"output_encoding": "UTF-8"} if "Transcode" in d.op else {"Tsplits": d.choice([None, *INDEXES])}
    return d.call(x, input_encoding="UTF-8", errors=d.choice([None, "ignore", "strict"]), **attrs)


@case("UnicodeEncode")
def encode_characters(d):
    splits = _splits(d, d.choice(INDEXES))
    codes = d.rng.choice(
        [97, 0, 233, 0x8A9E, 0x1F600, 0xFFFD, *[-1, 0xD800, 0x110000, 0xFFFE] * d.chance(0.3)], splits[-1]
    )
    return d.call(codes.astype("int32"), splits, output_encoding="UTF-8", errors=d.choice([None, "ignore", "strict"]))


@case("EncodeBase64")
def encode_base64(d):
    return d.call(d.strings(d.shape(), _DAMAGED), pad=d.flag())


@case("DecodeBase64")
def decode_base64(d):
    texts = [base64.urlsafe_b64encode(data).rstrip(d.choice([b"", b"="])) for data in d.strings(d.size(), _DAMAGED)]
    return d.call(np.array([*texts, *[d.choice([b"a+/b", b"abcde", b"ab c"])] * d.chance(0.2)], STRING))


@case("AsString")
def as_string(d):
    x = d.array(d.shape(), d.choice([*NUMBERS, bool, STRING]), special=True)
    if x.dtype.kind in "bO":
        return d.call(x)
    attrs = {"width": d.choice([None, 2, 12]), "fill": d.choice([None, None, "0", " ", "+", "-", "#"])}
    if x.dtype.kind not in "iu":
        attrs |= {"precision": d.choice([None, 0, 3]), d.choice(["scientific", "shortest"]): d.flag()}
    return d.call(x, **attrs)


@case("StringToNumber")
def to_number(d):
    dtype = np.dtype(d.choice(["float32", "float64", "int32", "int64", "uint32", "uint64"]))
    texts = [b"0", b"12", b" 7 ", b"007", b"2147483647", *[b"-3"] * (dtype.kind != "u")]
    texts += [b"1.5", b"-.5e3", b"inf", b"NaN", b"1e400", b"+2.", b"0x1F"] * (dtype.kind == "f")
    texts += [d.choice([b"", b"a", b"1_0", b"1 2", b"1.0", b"1" * 21, b"-1"])] * 4 * d.chance(0.3)
    return d.call(np.array([d.choice(texts) for _ in range(d.size())], STRING), out_type=dtype)


@case("DecodeRaw", "DecodePaddedRaw")
def decode_raw(d):
    dtype, count = np.dtype(d.choice(["uint8", "int16", "int32", "int64", "float32", "float64"])), d.size(1)
    is_padded = "Padded" in d.op
    rows = [d.array(d.size() if is_padded or d.chance(0.05) else count, dtype).tobytes() for _ in range(d.size(1))]
    length = [Constant(np.array(count * dtype.itemsize, "int32"))] * is_padded
    return d.call(np.array(rows, STRING), *length, out_type=dtype, little_endian=d.flag())
