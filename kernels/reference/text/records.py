"""Reads serialised tf.Example records.

A call into protobuf costs far more than the bytes that it reads. The schema here therefore merges messages where
TensorFlow's keeps them apart, so that one call fetches the keys of all records, or the values of a feature in all.
"""

import itertools
import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory, text_format

from opgraph.dtypes import BY_NAME, INT64, Array, DType, name_of, zero_of
from opgraph.errors import Error
from opgraph.kernels.reference.text.arrays import array_of, listed

_SCHEMA = """
name: "example.proto"
message_type { name: "Example" field { name: "features" number: 1 type_name: "Features" } }
message_type { name: "Features" field { name: "entries" number: 1 type_name: "Entries" } }
message_type {
  name: "Entries"
  field { name: "keys" number: 1 label: LABEL_REPEATED type: TYPE_BYTES }
  field { name: "features" number: 2 label: LABEL_REPEATED type: TYPE_BYTES }
}
message_type {
  name: "Feature"
  field { name: "string" number: 1 type_name: "Strings" }
  field { name: "float32" number: 2 type_name: "Floats" }
  field { name: "int64" number: 3 type_name: "Integers" }
}
message_type { name: "Strings" field { name: "values" number: 1 label: LABEL_REPEATED type: TYPE_BYTES } }
message_type { name: "Floats" field { name: "values" number: 1 label: LABEL_REPEATED type: TYPE_FLOAT } }
message_type { name: "Integers" field { name: "values" number: 1 label: LABEL_REPEATED type: TYPE_INT64 } }
"""
_LONGEST_EMPTY_FEATURE = 4  # bytes

Feature: TypeAlias = tuple[DType, tuple[int, ...] | None]  # with the shape that each record gives it, if that is fixed


@cache
def _message_class(name: str) -> Any:
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


@lru_cache
def read_form(form: str) -> list[Feature]:
    words = [word.removesuffix("]").partition("[") for word in form.split()]
    return [
        (BY_NAME[kind], tuple(int(size) for size in sizes.split(",") if size) if bracket else None)
        for kind, bracket, sizes in words
    ]


def parse_examples(records: Array, keys: Array, *, form: str) -> list[Array]:
    counts, found, features = np.empty((len(keys), len(records)), INT64), [], read_form(form)
    try:
        examples = _features_by_key(listed(records))
        for place, (key, (dtype, _)) in enumerate(zip(keys.tolist(), features, strict=True)):
            values, counts[place] = _values([example.get(key, b"") for example in examples], name_of(dtype), key)
            found.append(values)
    except message.DecodeError:
        raise Error("a record is no serialised tf.Example") from None
    return arranged(counts, found, keys, features)


def arranged(counts: Array, found: Sequence[Array], keys: Array, features: Sequence[Feature]) -> list[Array]:
    """Return the op's results, given each feature's values as one vector."""
    each = zip(found, counts.tolist(), features, keys.tolist(), strict=True)
    return [counts, *[x if shape is None else _in_rows(x, row, shape, key) for x, row, (_, shape), key in each]]


def _features_by_key(records: list[bytes]) -> list[dict[bytes, bytes]]:
    merged = _message_class("Example")()
    entries, ends = merged.features.entries, [0]
    entries.SetInParent()
    keys, features = entries.keys, entries.features
    for record in records:
        merged.MergeFromString(record)
        ends.append(len(keys))
        if len(features) != ends[-1]:
            raise message.DecodeError
    pairs = list(zip(keys[:], features[:], strict=True))
    return [dict(pairs[start:end]) for start, end in itertools.pairwise(ends)]


def _values(features: list[bytes], kind: str, key: bytes) -> tuple[Array, Any]:
    """Return the values of all these serialised features, and how many each has: -1 where it has no kind."""
    merged = _message_class("Feature").FromString(b"".join(features))
    if others := [field.name for field, _ in merged.ListFields() if field.name != kind]:
        raise Error(f"a record has {others[0]} values for {_title(key)}, which must have {kind} ones")
    values = getattr(merged, kind).values[:]
    array = array_of(values, (len(values),), BY_NAME[kind])
    if len(values) == len(features) and min(map(len, features), default=0) > _LONGEST_EMPTY_FEATURE:
        return array, 1
    growing = _message_class("Feature")()
    getattr(growing, kind).SetInParent()
    found, counts, total = getattr(growing, kind).values, [], 0
    for feature in features:
        counts.append(len(found) - total if growing.MergeFromString(feature) else -1)
        total = len(found)
    return array, counts


def _in_rows(values: Array, counts: list[int], shape: tuple[int, ...], key: bytes) -> Array:
    length = math.prod(shape)
    if counts.count(length) == len(counts):
        return values.reshape(len(counts), *shape)
    if wrong := set(counts) - {-1, length}:
        raise Error(f"a record has {min(wrong)} values for {_title(key)}, which must have {length}")
    rows = np.full((len(counts), *shape), zero_of(values.dtype))
    rows[np.equal(counts, length)] = values.reshape(counts.count(length), *shape)
    return rows


def _title(key: bytes) -> str:
    return f'the feature "{key.decode(errors="replace")}"'
