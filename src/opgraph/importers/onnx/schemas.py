"""What the `onnx` package knows of an op: its version, its attributes, and its body if it is a composite."""

from collections.abc import Mapping, Sequence
from functools import cache

import onnx
from onnx import defs, helper

from opgraph.dtypes import STRING
from opgraph.graph.value import Value
from opgraph.importers.onnx.source import Attribute, Function, SourceNode, read_attributes, read_function
from opgraph.importers.operands import dtype_of
from opgraph.importers.untranslated import Untranslatable

FIRST_OPSET, _NEWEST_OPSET = 7, defs.onnx_opset_version()


@cache
def find_schema(op_type: str, domain: str, opset: int) -> defs.OpSchema | None:
    try:
        return defs.get_schema(op_type, opset, domain)
    except (defs.SchemaError, TypeError):
        return None


def refuse_other_version(source: SourceNode, opset: int) -> None:
    """An op of the default domain may mean something else in an opset that is too old or too new."""
    if opset > _NEWEST_OPSET:
        raise Untranslatable(
            f"its opset is {opset}, and the onnx package knows those up to {_NEWEST_OPSET}. Upgrade it"
        )
    if opset < FIRST_OPSET:
        schema, first = (find_schema(source.op_type, "", version) for version in (opset, FIRST_OPSET))
        if schema is None or first is None or schema.since_version != first.since_version:
            raise Untranslatable(f"its opset is {opset}. Bring it to {FIRST_OPSET} with onnx.version_converter")


@cache
def defaults(schema: defs.OpSchema) -> Mapping[str, Attribute]:
    return read_attributes(attr.default_value for attr in schema.attributes.values() if attr.default_value.name)


def is_composite(schema: defs.OpSchema) -> bool:
    return bool(_fixed_versions(schema) or _dependent_versions(schema))


def composite_body(
    schema: defs.OpSchema,
    opset: int,
    source: SourceNode,
    attrs: Mapping[str, Attribute],
    inputs: Sequence[Value | None],
) -> Function:
    """Return the function that defines an op, for the attributes and input types of one node."""
    versions = _fixed_versions(schema) + _dependent_versions(schema)
    version = max((each for each in versions if each <= opset), default=min(versions))
    if version in _dependent_versions(schema):
        node = helper.make_node(source.op_type, source.inputs, source.outputs, domain=source.domain)
        for name, attr in {**defaults(schema), **attrs}.items():
            node.attribute.append(attr.proto)
            node.attribute[-1].name = name  # it may be a caller's, under another name
        types = [_type_proto(value).SerializeToString() for value in inputs]
        build = schema.get_context_dependent_function_with_opset_version  # type: ignore[attr-defined]
        data = build(version, node.SerializeToString(), types)
    else:
        data = schema.get_function_with_opset_version(version)  # type: ignore[attr-defined]
    if not data:
        raise Untranslatable("the onnx package has no definition of it for these inputs and attributes")
    function = read_function(onnx.FunctionProto.FromString(data))
    function.opsets = {schema.domain: version, **function.opsets}
    function.attr_names, function.defaults = list(schema.attributes), defaults(schema)
    return function


def _fixed_versions(schema: defs.OpSchema) -> list[int]:
    return list(schema.function_opset_versions)  # type: ignore[attr-defined]


def _dependent_versions(schema: defs.OpSchema) -> list[int]:
    return list(schema.context_dependent_function_opset_versions)  # type: ignore[attr-defined]


def _type_proto(value: Value | None) -> onnx.TypeProto:
    if value is None:
        return onnx.TypeProto()
    dtype = dtype_of(value)
    number = onnx.TensorProto.STRING if dtype == STRING else helper.np_dtype_to_tensor_dtype(dtype)
    shape = None if value.shape is None else [size if isinstance(size, int) else None for size in value.shape]
    tensor = helper.make_tensor_type_proto(number, shape)
    return helper.make_sequence_type_proto(tensor) if value.type.is_list else tensor
