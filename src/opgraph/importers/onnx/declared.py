"""The types that a model states. Only those of its inputs are trusted: the others are often stale."""

import contextlib
import re
from collections.abc import Iterable, Sequence

import onnx
from onnx import defs

from opgraph.dtypes import DType
from opgraph.graph.value import Value
from opgraph.importers.onnx.tensors import decode_dtype
from opgraph.importers.untranslated import Untranslatable
from opgraph.shape_inference.sizes import Size, fresh, symbol
from opgraph.shape_inference.tensor_type import TensorType

# Converters write these for any size that they do not know, so two of them need not be equal.
_NAMELESS = re.compile(r"[\W\d]*|none|null|unk|unknown|dynamic", re.IGNORECASE)


def size_names(types: Iterable[onnx.TypeProto]) -> dict[str, str]:
    """Return an identifier for each name of a size, such as "past + 1"."""
    given = dict.fromkeys(str(dim.dim_param) for type_ in types for dim in _tensor(type_)[0].shape.dim)
    names = {name: name for name in given if name.isidentifier() and not _NAMELESS.fullmatch(name)}
    for name in given:
        if name not in names and not _NAMELESS.fullmatch(name):
            plain = re.sub(r"\W+|^(?=\d)", "_", name, flags=re.ASCII)
            while plain in names.values():
                plain += "_"
            names[name] = plain
    return names


def input_type(type_: onnx.TypeProto, names: dict[str, str]) -> tuple[DType, list[Size | None] | None, bool]:
    """Return an input's dtype, its sizes, and whether it is a list."""

    def size(dim: onnx.TensorShapeProto.Dimension) -> Size | None:
        if dim.dim_param in names:
            return symbol(names[dim.dim_param])
        return dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else None

    tensor, is_list = _tensor(type_)
    if not tensor.elem_type:
        raise Untranslatable("it is not a tensor")
    sizes = list(map(size, tensor.shape.dim)) if tensor.HasField("shape") and not is_list else None
    return decode_dtype(tensor.elem_type), sizes, is_list


def stated_type(type_: onnx.TypeProto | None) -> TensorType:
    """Return the dtype and the rank of an untranslated node's result, so that what follows it can be translated."""
    if type_ is not None:
        with contextlib.suppress(Untranslatable):
            dtype, sizes, is_list = input_type(type_, {})
            return TensorType(dtype, None if sizes is None else tuple(fresh() for _ in sizes), is_list=is_list)
    return TensorType(None, None)


def type_untranslated(schema: defs.OpSchema, inputs: Sequence[Value | None]) -> None:
    """Give an untranslated node's results the dtypes of their reader's other inputs of the same type."""
    if all(value is None or value.dtype is not None for value in inputs):
        return
    ports = [schema.inputs[min(place, len(schema.inputs) - 1)] for place in range(len(inputs))]
    given = [
        (port.type_str, value)
        for port, value in zip(ports, inputs, strict=True)
        if value is not None and port.is_homogeneous
    ]
    dtypes = {type_: value.dtype for type_, value in given if value.dtype is not None}
    for type_, value in given:
        if value.dtype is None and value.node.op.name == "untranslated" and type_ in dtypes:
            value.type = value.node.attrs["types"][value.index] = TensorType(dtypes[type_], None)


def _tensor(type_: onnx.TypeProto) -> tuple[onnx.TypeProto.Tensor, bool]:
    """An optional input is taken to be given."""
    if type_.HasField("optional_type"):
        type_ = type_.optional_type.elem_type
    is_list = type_.HasField("sequence_type")
    return (type_.sequence_type.elem_type if is_list else type_).tensor_type, is_list
