"""Translates a file's op into the user's op that says it `stands_for` it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from opgraph.graph.value import Value
from opgraph.importers.translation import ImportedNode, Translation
from opgraph.importers.untranslated import Untranslatable
from opgraph.registry.attributes import SIZE_TYPES
from opgraph.registry.schema import Attr, ImportedAttr, Op
from opgraph.registry.table import standing_for


def users_translation(source_op: str) -> Translation | None:
    return partial(_translate, op) if (op := standing_for(source_op)) else None


def _translate(op: Op, node: ImportedNode, *given: Value) -> Sequence[Value]:
    """Inputs pair up in order, and attributes by name, but for those that `stands_for` maps."""
    taken = {source.input for source in op.imported_attrs.values()}
    inputs = [value for place, value in enumerate(given) if place not in taken]
    is_variadic = bool(op.inputs[-1].variadic)
    if not sum(not port.optional for port in op.inputs) <= len(inputs) or (
        len(inputs) > len(op.inputs) and not is_variadic
    ):
        tags = ", ".join(port.tag for port in op.inputs)
        raise Untranslatable(f"it has {len(given)} inputs, and {op.name}, which stands for it, takes {tags}")
    node.ignore(*op.ignored_attrs)
    attrs = {}
    for attr in op.attrs:
        source = op.imported_attrs.get(attr.name, ImportedAttr(attr.name))
        if source.input is None:
            if attr.required or source.attr in node.attr_names:
                attrs[attr.name] = _mapped(node.attr(source.attr), source, attr)
        elif source.input < len(given):
            attrs[attr.name] = _from_input(node, given[source.input], source, attr)
        elif attr.required:
            raise Untranslatable(f"it has no input {source.input}, which gives {attr.name}")
    absent = [None] * (len(op.inputs) - is_variadic - len(inputs))
    return node.graph.add(op, [*inputs, *absent], attrs)


def _from_input(node: ImportedNode, value: Value, source: ImportedAttr, attr: Attr) -> Any:
    if attr.type in SIZE_TYPES and not source.values:
        return value  # such an attribute takes a Value, so the input can still be fed
    constant = node.constant(value).tolist()
    return _mapped(constant.decode() if isinstance(constant, bytes) else constant, source, attr)


def _mapped(found: Any, source: ImportedAttr, attr: Attr) -> Any:
    if not source.values:
        return found
    values = dict(source.values)
    key = str(found).lower() if isinstance(found, bool) else str(found)  # as a key of a YAML file is written
    if key not in values:
        raise Untranslatable(f"stands_for gives {attr.name} no value for {found!r}, only for {', '.join(values)}")
    return values[key]
