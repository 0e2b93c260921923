"""Refuses a declaration whose parts are each well formed, but do not fit together."""

import ast
import re

from opgraph.errors import Error
from opgraph.registry import expressions
from opgraph.registry.document import Section
from opgraph.registry.domains import parse_domain
from opgraph.registry.schema import Op


def check_parts(op: Op, entry: Section) -> None:
    """Refuse an op that lacks something which it needs to be built or run."""
    if not op.outputs:
        raise entry.error("outputs", f"{op.name} needs an output")
    if op.structural:
        if op.file is not None:
            raise entry.error("structural", "only a built-in op can be structural")
        return
    for attr in op.attrs:
        if attr.type in ("graph", "object") and op.file is not None:
            raise entry.section("attrs").error(
                attr.name, f"only a built-in op can have an attribute of type {attr.type}"
            )
    if not op.inputs:
        raise entry.error("inputs", f"{op.name} needs an input")
    if op.expand is None and "reference" not in op.kernels:
        raise entry.error("kernels", f"{op.name} needs a reference kernel, or expand")
    bound = {port.type for port in op.inputs}
    for key, ports in ("inputs", op.inputs), ("outputs", op.outputs):
        for port in ports:
            is_typed_by_function = key == "outputs" and op.shape_fn is not None and op.file is None
            if (port.type is None and not is_typed_by_function) or (port.type in op.types and port.type not in bound):
                raise entry.section(key).error(port.tag, f"{port.tag} needs a dtype, or a type variable of an input")
            if port.shape is None and op.shape_fn is None:
                raise entry.section(key).error(port.tag, f"{port.tag} needs a shape, as {op.name} has no shape_fn")
            if port.tag in op.attr and key == "inputs":
                raise entry.section(key).error(port.tag, f"{port.tag} is the name of an attribute too")
    for rule in op.rules:
        if rule.holds is None and op.shape_fn is None:
            raise entry.section("require").error(rule.name, f"no shape_fn checks {rule.name}, so it needs holds")


def check_names(op: Op, entry: Section) -> None:
    """Refuse a letter that nothing defines, or that is defined twice."""
    tokens = list(dict.fromkeys(token for port in op.inputs for token in port.tokens if not token.isdecimal()))
    letters = [token.lstrip("*") for token in tokens]
    for letter in letters:
        if letters.count(letter) > 1 or letter in op.attr:
            raise entry.error("inputs", f"{letter} is more than one of: a single axis, a run, an attribute")
    for attr in op.attrs:
        if attr.per is not None and f"*{attr.per}" not in tokens:
            raise entry.section("attrs").error(attr.name, f"no input's shape has the run *{attr.per}")
    readable, optional = [*letters, *op.attr], [*(port.tag for port in op.inputs), *op.attr]
    for name, source in op.lets.items():
        with entry.section("let").at(name):
            if name in readable:
                raise Error(f"{name} has a value already")
            expressions.check_names(source, readable, optional)
        readable.append(name)
    for rule in op.rules:
        with entry.section("require").at(rule.name):
            for source in ([] if rule.holds is None else [rule.holds]) + re.findall(r"\{(\w+)\}", rule.says):
                expressions.check_names(source, readable, optional)
    for name, source in op.domains.items():
        with entry.section("domain").at(name):
            domain = parse_domain(source)
            for end in domain.low, domain.high:
                expressions.check_names(end, readable, optional)
    for port in op.outputs:
        sources = [token.lstrip("*") for token in port.tokens] + [str(port.variadic)] * isinstance(port.variadic, str)
        with entry.section("outputs").at(port.tag):
            for source in sources:
                expressions.check_names(source, readable, optional)


def check_kinds(op: Op, entry: Section) -> None:
    """Refuse a run where a single size belongs, a number where a condition does, and their like."""
    known = {attr.per for attr in op.attrs}
    singles = {token for port in op.inputs for token in port.tokens if not token.startswith("*")}
    for port in op.inputs:
        runs = {token[1:] for token in port.tokens if token.startswith("*")}
        if len(runs - known) > 1:
            advice = "Give all but one a length: in an earlier input, or with an attribute's `per`"
            raise entry.section("inputs").error(port.tag, f"the runs of {port.tag} cannot be told apart. {advice}")
        known |= runs
    for port in op.outputs:
        for token in port.tokens:
            name = token.lstrip("*")
            if name in (singles if name != token else known):
                kind = "a single axis" if name in singles else f"a run, written *{name}"
                raise entry.section("outputs").error(port.tag, f"{name} is {kind}")
    for name, source in op.lets.items():
        is_size = any(token.lstrip("*") == name for port in op.outputs for token in port.tokens)
        match expressions.parse(source):
            case ast.BinOp(ast.Constant(float())) | ast.BinOp(_, _, ast.Constant(float())) if is_size:
                raise entry.section("let").error(name, f"{name} is a size, so it must be made of whole numbers")
    for rule in op.rules:
        if rule.holds is not None and isinstance(expressions.parse(rule.holds), ast.BinOp):
            raise entry.section("require").error(rule.name, f"{rule.holds!r} is a number, not a condition")
