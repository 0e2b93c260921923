"""Reads serialised tf.Example records."""

import itertools
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory, text_format

from opgraph.dtypes import BY_NAME, INT64, Array, zero_of
from opgraph.errors import Error
from opgraph.kernels.reference.text.arrays import array_of, listed

_SCHEMA = """
name: "example.proto"
message_type { name: "Strings" field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_BYTES } }
message_type { name: "Floats" field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_FLOAT } }
message_type { name: "Integers" field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_INT64 } }
message_type {
  name: "Feature"
  oneof_decl { name: "kind" }
  field { name: "string" number: 1 type_name: "Strings" oneof_index: 0 }
  field { name: "float32" number: 2 type_name: "Floats" oneof_index: 0 }
  field { name: "int64" number: 3 type_name: "Integers" oneof_index: 0 }
}
message_type {
  name: "Features"
  field { name: "feature" number: 1 label: LABEL_REPEATED type_name: "FeatureEntry" }
  nested_type {
    name: "FeatureEntry"
    options { map_entry: true }
    field { name: "key" number: 1 type: TYPE_STRING }
    field { name: "value" number: 2 type_name: "Feature" }
  }
}
message_type { name: "Example" field { name: "features" number: 1 type_name: "Features" } }
"""


@cache
def _example_class() -> Any:
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Example"))


def parse_examples(records: Array, keys: Array, *, form: str) -> list[Array]:
    parse = _example_class().FromString
    try:
        examples = [parse(record).features.feature for record in listed(records)]
    except message.DecodeError:
        raise Error("a record is no serialised tf.Example") from None
    counts, results = np.empty((len(keys), len(examples)), INT64), []
    for place, (key, word) in enumerate(zip(keys.tolist(), form.split(), strict=True)):
        kind, _, length = word.partition(":")
        name, dtype = key.decode(), BY_NAME[kind]
        rows = [_values(example.get(name), kind, name) for example in examples]
        counts[place] = [-1 if row is None else len(row) for row in rows]
        if length:
            shape = (len(rows), int(length))
            if wrong := set(counts[place].tolist()) - {-1, shape[1]}:
                raise Error(f'a record has {min(wrong)} values for the feature "{name}", which must have {length}')
            zeros = [zero_of(dtype).item()] * shape[1]
            rows = [zeros if row is None else row for row in rows]
        values = list(itertools.chain.from_iterable(filter(None, rows)))
        results.append(array_of(values, shape if length else (len(values),), dtype))
    return [counts, *results]


def _values(feature: Any, kind: str, name: str) -> Sequence[Any] | None:
    found = None if feature is None else feature.WhichOneof("kind")
    if found is None:
        return None
    if found != kind:
        raise Error(f'a record has {found} values for the feature "{name}", which must have {kind} ones')
    values: Sequence[Any] = getattr(feature, kind).value[:]
    return values
