"""Refuses a declaration whose parts are each well formed, but do not fit together."""

import re

from opgraph.errors import Error
from opgraph.registry import expressions
from opgraph.registry.document import Section
from opgraph.registry.domains import parse_domain
from opgraph.registry.schema import Op, name_in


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
    for port in op.outputs:
        if isinstance(port.optional, str) and (op.file is None or port is op.outputs[0] or op.outputs[-1].variadic):
            detail = "only a user's op can have one, and not as its first output or beside a variadic one"
            raise entry.section("outputs").error(port.tag, f"{port.tag} cannot be an optional output: {detail}")
    for rule in op.rules:
        if rule.holds is None and op.shape_fn is None:
            raise entry.section("require").error(rule.name, f"no shape_fn checks {rule.name}, so it needs holds")


def check_names(op: Op, entry: Section) -> None:
    """Refuse a letter that nothing defines, or that is defined twice."""
    tokens = list(dict.fromkeys(token for port in op.inputs for token in port.tokens if not token.isdecimal()))
    letters = list(map(name_in, tokens))
    for token, letter in zip(tokens, letters, strict=True):
        if letters.count(letter) > 1:
            raise entry.error("inputs", f"{letter} is more than one of: a single axis, a run, a size of each tensor")
        if (attr := op.attr.get(letter)) is not None:
            has_value = attr.required or attr.default is not None or attr.default_from
            if not has_value or {"int": letter, "ints": f"*{letter}"}.get(attr.type) != token:
                wanted = f"an int written {letter} or ints written *{letter}, and not optional"
                raise entry.error("inputs", f"{letter} is an attribute. To be in a shape it must be {wanted}")
    for attr in op.attrs:
        if attr.per is not None and f"*{attr.per}" not in tokens:
            raise entry.section("attrs").error(attr.name, f"no input's shape has the run *{attr.per}")
    readable, optional = [*letters, *op.attr], [*(port.tag for port in op.inputs), *op.attr]
    for name, source in op.lets.items():
        with entry.section("let").at(name):
            if name in readable:
                raise Error(f"{name} has a value already")
            expressions.check_names(source, [*readable, *op.types], optional)
        readable.append(name)
    readable += op.types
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
        sources = [name_in(token) for token in port.tokens if not token.startswith("?")]
        if isinstance(port.variadic, str):
            sources.append(port.variadic)
        with entry.section("outputs").at(port.tag):
            for source in sources:
                expressions.check_names(source, readable, optional)


def check_runs(op: Op, entry: Section) -> None:
    """Refuse a pattern that could match a shape in more than one way."""
    known = {attr.per for attr in op.attrs} | {attr.name for attr in op.attrs}
    for port in op.inputs:
        runs = {token[1:] for token in port.tokens if token.startswith("*")}
        if len(runs - known) > 1:
            advice = "Give all but one a length: in an earlier input, or with an attribute's `per`"
            raise entry.section("inputs").error(port.tag, f"the runs of {port.tag} cannot be told apart. {advice}")
        known |= runs
