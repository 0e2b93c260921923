"""An op's declaration in words, for docstrings, the op reference and the command line."""

import math
from dataclasses import asdict
from typing import Any

from opgraph.dtypes import name_of
from opgraph.registry.attributes import LAYOUTS
from opgraph.registry.schema import Attr, Op, Port


def describe_port(port: Port) -> str:
    text = f"{'list of ' * port.is_list}{port.type or 'any'}"
    if port.shape is not None:
        text += f"[{', '.join(port.tokens)}]"
    notes = [text]
    if port.follows:
        notes.append(f"follows {port.follows}")
    if port.optional:
        notes.append(f"only with {port.optional}" if isinstance(port.optional, str) else "optional")
    if not port.differentiable:
        notes.append("no gradient")
    if port.variadic:
        notes.append("one or more")
    return ", ".join(notes) + (f". {port.doc}" if port.doc else "")


def describe_attr(attr: Attr) -> str:
    parts = [" | ".join(LAYOUTS if attr.type == "layout" else map(str, attr.choices)) or attr.type]
    if attr.per is not None:
        parts.append(f"one for each axis of {attr.per}")
    parts += [f"{word} {limit}" for word, limit in (("at least", attr.min), ("at most", attr.max)) if limit is not None]
    if attr.default_from or attr.default is not None:
        parts.append(f"default {attr.default_from or attr.default}")
    elif not attr.required:
        parts.append("optional")
    return ", ".join(parts) + (f". {attr.doc}" if attr.doc else "")


def describe_op(op: Op) -> dict[str, dict[str, str]]:
    """Return the parts of a declaration that the op has, each as names with their descriptions."""
    parts = {
        "Inputs": {port.tag: describe_port(port) for port in op.inputs},
        "Attributes": {attr.name: describe_attr(attr) for attr in op.attrs},
        "Outputs": {port.tag: describe_port(port) for port in op.outputs},
        "Where": {variable: " or ".join(names) for variable, names in op.types.items()} | dict(op.lets),
        "Rules": {rule.name: rule.statement for rule in op.rules},
    }
    return {title: rows for title, rows in parts.items() if rows}


def describe_support(op: Op) -> str:
    """Say where the op runs, and whether it has a gradient."""
    if op.structural:
        return "Part of a graph's structure."
    runs = f"Kernels: {', '.join(op.kernels)}"
    if op.expand:
        fused = [device for device in op.kernels if device != "reference"]
        runs = f"Kernels: {', '.join(fused)}. Elsewhere it expands to other ops" if fused else "Expands to other ops"
    has_gradient = op.gradient is not None
    return runs + (". Has a gradient." if has_gradient else "." if op.expand else ". No gradient.")


def describe_as_data(op: Op) -> dict[str, Any]:
    """Return the declaration in the types of JSON, under the names that a schema has."""
    described = {
        "name": op.name,
        "doc": op.doc,
        "inputs": {port.tag: asdict(port) for port in op.inputs},
        "outputs": {port.tag: asdict(port) for port in op.outputs},
        "attrs": {attr.name: asdict(attr) for attr in op.attrs},
        "rules": {rule.name: {**asdict(rule), "statement": rule.statement} for rule in op.rules},
        "dtypes": {variable: list(map(name_of, dtypes)) for variable, dtypes in op.dtypes.items()},
        "lets": dict(op.lets),
        "kernels": list(op.kernels),
        "expands": op.expand is not None,
        "structural": op.structural,
    }
    return {key: _without_infinities(value) for key, value in described.items()}


def _without_infinities(value: Any) -> Any:
    """JSON has no word for them, so they become text."""
    if isinstance(value, dict):
        return {key: _without_infinities(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_without_infinities, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
