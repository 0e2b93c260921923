"""Shapes of the ops on strings whose sizes depend on their data."""

import json
import re
from typing import Any

from opgraph.dtypes import BY_NAME, INT64
from opgraph.shape_inference.rules import require
from opgraph.shape_inference.sizes import Shape, equal, fresh
from opgraph.shape_inference.tensor_type import TensorType

_FEATURE = re.compile(r"(float32|int64|string)(\[(?:[0-9]{1,18}(?:,[0-9]{1,18})*)?\])?")


def _length(vector: TensorType) -> Any:
    return fresh() if vector.shape is None else vector.shape[0]


def parts_of_each(x: TensorType, *others: TensorType, **attrs: Any) -> list[Shape | None]:
    return [(fresh(),), x.shape]


def ngrams(tokens: TensorType, counts: TensorType, *others: TensorType, **attrs: Any) -> list[Shape | None]:
    return [(fresh(),), counts.shape]


def parse_examples(records: TensorType, keys: TensorType, *, form: str) -> list[TensorType]:
    words, batch = form.split(), _length(records)
    features = [found.groups() for word in words if (found := _FEATURE.fullmatch(word))]
    require("well_formed", len(features) == len(words), f"it is {form!r}")
    require("one_word_for_each_key", equal(len(words), _length(keys)), f"it is {form!r}")
    values = (TensorType(BY_NAME[kind], (batch, *json.loads(row)) if row else (fresh(),)) for kind, row in features)
    return [TensorType(INT64, (len(words), batch)), *values]
