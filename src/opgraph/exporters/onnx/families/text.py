"""The few ops on strings that ONNX has, and tables."""

from functools import partial

from opgraph.dtypes import INT64, STRING, DType
from opgraph.exporters.onnx.families.elementwise import pointwise
from opgraph.exporters.onnx.mapping import Unexportable, maps
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator
from opgraph.shape_inference.tensor_type import TensorType

maps("append_strings", to="StringConcat")(partial(pointwise, "StringConcat"))


@maps("regex_match", to="RegexFullMatch, for a constant pattern")
def regex_match(t: Translator, x: Tensor, pattern: Tensor) -> Tensor:
    if pattern.array is None:
        raise Unexportable("its pattern must be a constant")
    return pointwise("RegexFullMatch", t, x, pattern=pattern.array.item())


@maps("parse_numbers", to="Cast")
def parse_numbers(t: Translator, x: Tensor, *, dtype: DType) -> Tensor:
    return t.converted(x, dtype)


@maps("lookup", to="LabelEncoder of ai.onnx.ml, and Gather, for constant keys", widens=False)
def lookup(t: Translator, x: Tensor, keys: Tensor, values: Tensor, default: Tensor) -> Tensor:
    if keys.array is None:
        raise Unexportable("its keys must be constants")
    rows = {key: row for row, key in enumerate(keys.array.tolist())}
    if not rows:
        return t.broadcast_to(default, shape=(*x.shape, *values.shape[1:]))
    kind, x = ("keys_strings", x) if x.dtype == STRING else ("keys_int64s", t.converted(x, INT64))
    table = {kind: list(rows), "values_int64s": list(rows.values())}
    found = t.LabelEncoder(x, **table, default_int64=-1, result_dtype=INT64)
    found = t.sizes.typed(found, TensorType(INT64, x.type.shape))
    is_missing = t.expand_dims(found < 0, axis=range(1 - values.rank, 0))
    return t.where(is_missing, default, t.gather(values, t.maximum(found, 0)))
