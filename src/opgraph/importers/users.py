"""Translates a file's op into the user's op that says it `stands_for` it."""

from collections.abc import Sequence
from functools import partial

from opgraph.graph.value import Value
from opgraph.importers.translation import ImportedNode, Translation
from opgraph.importers.untranslated import Untranslatable
from opgraph.registry.schema import Op
from opgraph.registry.table import OPS


def users_translation(source_op: str) -> Translation | None:
    standing = [op for op in OPS.values() if op.stands_for == source_op]
    return partial(_translate, standing[-1]) if standing else None


def _translate(op: Op, node: ImportedNode, *inputs: Value) -> Sequence[Value]:
    """Inputs pair up in order, and attributes by name."""
    is_variadic = bool(op.inputs[-1].variadic)
    if not sum(not port.optional for port in op.inputs) <= len(inputs) or (
        len(inputs) > len(op.inputs) and not is_variadic
    ):
        tags = ", ".join(port.tag for port in op.inputs)
        raise Untranslatable(f"it has {len(inputs)} inputs, and {op.name}, which stands for it, takes {tags}")
    attrs = {attr.name: node.attr(attr.name) for attr in op.attrs if attr.required or attr.name in node.attr_names}
    absent = [None] * (len(op.inputs) - is_variadic - len(inputs))
    return node.graph.add(op, [*inputs, *absent], attrs)
