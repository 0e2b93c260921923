"""Features: reading them from records, and crossing them."""

import struct

import numpy as np

from graphdefs import Shape
from tensorflow_oracle.drawing import INDEXES, STRING, Constant, case

_KINDS = [STRING, np.dtype("float32"), np.dtype("int64")]


def _varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(number, data):
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def example(features):
    """Return a serialised tf.Example of arrays by name. None stands for a feature that has no kind."""

    def feature(values):
        if values is None:
            return b""
        if values.dtype == STRING:
            return _field(1, b"".join(_field(1, text) for text in values))
        if values.dtype.kind == "f":
            return _field(2, _field(1, struct.pack(f"<{len(values)}f", *values)) if len(values) else b"")
        return _field(3, _field(1, b"".join(map(_varint, values.tolist()))) if len(values) else b"")

    return _field(1, b"".join(_field(1, _field(1, key) + _field(2, feature(x))) for key, x in features.items()))


@case("ParseExample", "ParseExampleV2", "ParseSingleExample", opaque=False)
def parse(d):
    sparse, dense = ([d.choice(_KINDS) for _ in range(d.int(least, 2))] for least in (0, 1))
    ragged = [d.choice(_KINDS) for _ in range(d.int(0, 2) * d.op.endswith("V2"))]
    shapes = [d.choice([(), (1,), (2,), (2, 1, 2), (None,), (None, 2)]) for _ in dense]
    defaults = [
        d.array((), dtype) if None in shape else d.array(d.choice([shape, shape, 0]), dtype)
        for dtype, shape in zip(dense, shapes, strict=True)
    ]
    groups = [
        [f"{start}é{place}".encode() for place in range(len(kinds))]
        for start, kinds in zip("sdr", (sparse, dense, ragged), strict=True)
    ]
    layouts = list(
        zip(
            [key for group in groups for key in group],
            sparse + dense + ragged,
            [(None,)] * len(sparse) + shapes + [(None,)] * len(ragged),
            strict=True,
        )
    )

    defaults = list(map(Constant, defaults))

    def record():
        features = {b"other": d.array(1)}
        for key, dtype, shape in layouts:
            count = int(np.prod([d.int(0, 3) if size is None else size for size in shape])) + d.chance(0.02)
            if d.chance(0.8):
                values = d.array(count, d.choice(_KINDS) if d.chance(0.02) else dtype, special=True)
                features[key] = None if d.chance(0.1) else values
        return example(features)[: -1 if d.chance(0.02) else None]

    is_lone = "Single" in d.op or (d.op.endswith("V2") and d.chance(0.3))
    records = np.array(record() if is_lone else [record() for _ in range(d.size(most=3))], STRING)
    attrs = {"sparse_types": sparse, "dense_shapes": list(map(Shape, shapes))}
    if "Single" in d.op:
        keys = {"sparse_keys": [*map(bytes.decode, groups[0])], "dense_keys": [*map(bytes.decode, groups[1])]}
        return d.call(records, *defaults, num_sparse=len(sparse), **keys, **attrs)
    names = Constant(np.array([], STRING))
    if d.op == "ParseExample":
        return d.call(
            records, names, *groups[0], *groups[1], *defaults, Nsparse=len(sparse), Ndense=len(dense), **attrs
        )
    attrs |= {"ragged_value_types": ragged, "ragged_split_types": [d.choice(INDEXES) for _ in ragged]}
    keys = [Constant(np.array(group, STRING)) for group in groups]
    return d.call(records, names, *keys, *defaults, num_sparse=len(sparse), **attrs)


@case("DecodeCSV", opaque=False)
def decode_csv(d):
    dtypes = [np.dtype(d.choice([STRING, "float32", "float64", "int32", "int64"])) for _ in range(d.int(2, 4))]
    delimiter = d.choice([",", ";"])
    texts = {"O": [b"a b", b" c", b'"d,;""e"', b"\xc3\xa9"], "f": [b"1.5", b" -2 ", b'"3"'], "i": [b"4", b"-7 "]}

    def line():
        fields = [d.choice([b"", b"NA"]) if d.chance(0.15) else d.choice(texts[dtype.kind]) for dtype in dtypes]
        return delimiter.encode().join(fields + [b"x"] * d.chance(0.05))

    chosen = sorted(d.rng.permutation(len(dtypes))[:2].tolist()) if d.chance(0.3) else None
    defaults = [d.array(d.choice([1, 1, 1, (), 0]), dtypes[place]) for place in chosen or range(len(dtypes))]
    lines = np.array([line() for _ in range(d.size(most=3))] if d.chance(0.8) else line(), STRING)
    attrs = {"field_delim": delimiter, "na_value": "NA", "use_quote_delim": False if d.chance(0.1) else None}
    return d.call(lines, *map(Constant, defaults), select_cols=chosen, **attrs)


def _features(d, rows, kinds):
    """Return the tensors of each feature, which is ragged, sparse or dense as its letter says."""
    features = []
    for kind in kinds:
        dtype = d.choice([STRING, np.dtype("int64")])
        present = d.rng.random((rows, 3)) < 0.6
        values = d.array(present.sum(), dtype, special=True)
        if kind == "R":
            features.append((values, np.cumsum([0, *present.sum(1)], dtype="int64")))
        elif kind == "S":
            features.append((np.argwhere(present), values, np.array(present.shape, "int64")))
        else:
            features.append((d.array((rows, d.int(1, 2)), dtype),))
    return features


@case("SparseCross", "SparseCrossV2", "RaggedCross")
def cross(d):
    kinds = [d.choice("RSD" if "Ragged" in d.op else "SD") for _ in range(d.int(1, 3))]
    features = _features(d, d.size(1), kinds)
    ragged, sparse, dense = ([each for each, kind in zip(features, kinds, strict=True) if kind == k] for k in "RSD")
    inputs = [tensor for group in (ragged, sparse, dense) for tensors in zip(*group, strict=True) for tensor in tensors]
    attrs = {"dense_types": [each[0].dtype for each in dense]}
    sparse_types = [each[1].dtype for each in sparse]
    if d.op == "SparseCrossV2":
        return d.call(*inputs, d.choice([b"", b"+"]), N=len(sparse), sparse_types=sparse_types, **attrs)
    is_hashed = d.chance(0.7)
    dtype = np.dtype("int64") if is_hashed else STRING
    attrs |= {
        "hashed_output": is_hashed,
        "num_buckets": d.choice([0, 10, 10**6]),
        "hash_key": d.choice([0xDECAFCAFFE, -3]),
    }
    if d.op == "SparseCross":
        return d.call(
            *inputs, N=len(sparse), sparse_types=sparse_types, out_type=dtype, internal_type=INDEXES[1], **attrs
        )
    attrs |= {
        f"ragged_{name}_types": [each[place].dtype for each in ragged]
        for place, name in enumerate(("values", "splits"))
    }
    attrs |= {"out_values_type": dtype, "out_row_splits_type": INDEXES[1], "sparse_values_types": sparse_types}
    return d.call(*inputs, Nsparse=len(sparse), input_order="".join(kinds), **attrs)
