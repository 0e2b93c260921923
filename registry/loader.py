"""Turns a file of declarations into schemas, and refuses any mistake with its file and line."""

import keyword
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from opgraph.dtypes import BY_NAME, GROUPS
from opgraph.errors import suggestion
from opgraph.registry import attributes, consistency, kinds
from opgraph.registry.dispatch import DEVICES
from opgraph.registry.document import Section, read_document
from opgraph.registry.schema import TRAITS, Attr, ImportedAttr, Op, Port, Rule

BUILTIN_FILE = Path(__file__).parent.parent / "ops.yaml"

_MAPPINGS = ("types", "attrs", "inputs", "require", "let", "outputs", "domain", "kernels")
_CODE = ("shape_fn", "values", "expand", "gradient", "strategy")
_FLAGS = ("elementwise", "effect", "dynamic", "structural")
_OP_KEYS = ("doc", "like", "stands_for", "traits", "examples", *_MAPPINGS, *_CODE, *_FLAGS)
_SPECIAL_CODE = {"gradient": ("zero", "stop"), **dict.fromkeys(("values", "cpu", "cuda"), ("reference",))}
_TYPES_WITH_KEY = {
    "per": ("ints", "pairs", "padding"),
    "choices": ("str", "dtype", "int", "ints"),
    **dict.fromkeys(("min", "max"), (*attributes.SIZE_TYPES, "float", "floats")),
}


def load_declarations(path: Path = BUILTIN_FILE, *, builtin: bool = True) -> list[Op]:
    """Return the ops of a file. With `builtin`, the file is the package's own, whose code lies in the package."""
    document = read_document(path)
    document.allow(("templates", "ops"), "the file")
    if not document.section("ops"):
        raise document.error("ops", "the file declares no op under 'ops'")
    models: dict[str, Section] = {}
    for group in document.section("templates"), document.section("ops"):
        for name in group:
            if name in models:
                raise group.error(name, f"{name} is the name of a template too")
            models[name] = _filled_in(name, group.section(name), models)
    ops = document.section("ops")
    file = None if builtin else str(path.resolve())
    return [_op(_identifier(ops, name), models[name], file, 0 if builtin else ops.lines[name]) for name in ops]


def _filled_in(name: str, entry: Section, models: dict[str, Section]) -> Section:
    """Apply `like`: an entry's keys replace its model's, and mappings merge one level deep."""
    entry.allow(_OP_KEYS, name)
    like = entry.typed("like", str, "the name of a template or an op")
    if like is None:
        return entry
    if like not in models:
        raise entry.error("like", f"no template or op {like!r} stands above.{suggestion(like, models)}")
    merged = models[like].overlaid(entry)
    for key in _MAPPINGS:
        if entry.get(key) is not None:
            merged[key] = models[like].section(key).overlaid(entry.section(key))
    return merged


def _identifier(section: Section, name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name) or name == "name" or name.startswith("_"):
        raise section.error(name, f"{name!r} cannot be a name: use letters, digits and _, and no reserved word")
    return name


def _traits(entry: Section, file: str | None) -> tuple[str, ...]:
    traits = tuple(map(str, entry.typed("traits", list, "a list", [])))
    if traits and file is not None:
        raise entry.error("traits", "only a built-in op has traits")
    for trait in traits:
        if trait not in TRAITS:
            raise entry.error("traits", f"there is no trait {trait!r}.{suggestion(trait, TRAITS)}")
    return traits


def _op(name: str, entry: Section, file: str | None, line: int) -> Op:
    types = {variable: _dtype_names(entry.section("types"), variable) for variable in entry.section("types")}
    attrs = tuple(_attr(entry.section("attrs"), key) for key in entry.section("attrs"))
    inputs, outputs = (_ports(entry.section(key), key, types, attrs) for key in ("inputs", "outputs"))
    lets, domains, kernels = entry.section("let"), entry.section("domain"), entry.section("kernels")
    kernels.allow(DEVICES, "kernels")
    domains.allow([port.tag for port in inputs] + [attr.name for attr in attrs], "domain")
    op = Op(
        name=name,
        doc=entry.typed("doc", str, "text", ""),
        inputs=inputs,
        outputs=outputs,
        attrs=attrs,
        types=types,
        rules=tuple(_rule(entry.section("require"), key) for key in entry.section("require")),
        lets={_identifier(lets, key): str(lets.typed(key, (str, int), "an expression", "")) for key in lets},
        domains={key: domains.typed(key, str, "text") for key in domains if domains[key] is not None},
        examples=_examples(entry, [*types, *(port.tag for port in inputs), *(attr.name for attr in attrs)]),
        kernels={key: code for key in kernels if (code := _code(kernels, key, name, file))},
        traits=_traits(entry, file),
        **{key: _code(entry, key, name, file) for key in _CODE},
        **{key: entry.typed(key, bool, "true or false", False) for key in _FLAGS},
        **_stands_for(entry, attrs),
        file=file,
        line=line,
    )
    for check in consistency.check_parts, consistency.check_names, consistency.check_runs, kinds.check_kinds:
        check(op, entry)
    return replace(op, dynamic=True) if any("?" in (port.shape or "") for port in outputs) else op


def _examples(entry: Section, names: list[str]) -> tuple[dict[str, Any], ...]:
    examples = entry.typed("examples", list, "a list of mappings", [])
    for example in examples:
        if not isinstance(example, Section):
            raise entry.error("examples", f"an example must be a mapping, not {example!r}")
        example.allow(names, "an example")
    return tuple({key: _frozen(value) for key, value in example.items()} for example in examples)


def _stands_for(entry: Section, attrs: tuple[Attr, ...]) -> dict[str, Any]:
    """Return the fields of an op that say how an imported node becomes it."""
    if not isinstance(given := entry.get("stands_for"), Section):
        return {"stands_for": entry.typed("stands_for", str, "the name of an op of a model file, or a mapping")}
    given.allow(("op", "attrs", "ignore"), "stands_for")
    if given.get("op") is None:
        raise entry.error("stands_for", "stands_for needs the key op")
    mapped = given.section("attrs")
    mapped.allow([attr.name for attr in attrs], "the op's attrs")
    return {
        "stands_for": given.typed("op", str, "the name of an op of a model file"),
        "imported_attrs": {attr.name: _imported_attr(mapped, attr) for attr in attrs if attr.name in mapped},
        "ignored_attrs": tuple(map(str, given.typed("ignore", list, "a list of names", []))),
    }


def _imported_attr(mapped: Section, attr: Attr) -> ImportedAttr:
    if isinstance(mapped[attr.name], str):
        return ImportedAttr(mapped[attr.name])
    entry = mapped.section(attr.name)
    entry.allow(("attr", "input", "values"), f"the source of {attr.name}")
    place, values = entry.typed("input", int, "the position of an input, from 0"), entry.section("values")
    if place is not None and (place < 0 or "attr" in entry):
        raise entry.error("input", "input is the position of an input, from 0, and cannot stand beside attr")
    for key, value in values.items():
        with values.at(key):
            attributes.read(attr, value)
    pairs = tuple((key, _frozen(value)) for key, value in values.items())
    return ImportedAttr(entry.typed("attr", str, "a name", attr.name), place, pairs)


def _dtype_names(types: Section, variable: str) -> tuple[str, ...]:
    given = types.typed(variable, (str, list), "a dtype, a group of them, or a list of those", "")
    names, known = tuple(map(str, [given] if isinstance(given, str) or not given else given)), [*GROUPS, *BY_NAME]
    for name in names:
        if name not in known:
            raise types.error(variable, f"{name!r} is no dtype or group.{suggestion(name, known)}")
    return names


def _code(section: Section, key: str, op: str, file: str | None) -> Any:
    name = section.typed(key, str, "the name of a function")
    if name is None or name in _SPECIAL_CODE.get(key, ()):
        return name
    name = name.replace("$op", op)
    if not re.fullmatch(r"\w+(\.\w+)+" if file is None else r"\w+(\.\w+)*:\w+", name):
        raise section.error(key, f"{name!r} must have the form module{'.' if file is None else ':'}function")
    return name


def _attr(attrs: Section, name: str) -> Attr:
    entry = attrs.section(_identifier(attrs, name))
    entry.allow(("type", "default", "default_from", "doc", "stricter", *_TYPES_WITH_KEY), f"the attribute {name}")
    kind = entry.typed("type", str, "text", "")
    if kind not in attributes.TYPES:
        hint = suggestion(kind, attributes.TYPES) or f" They are: {', '.join(attributes.TYPES)}"
        raise entry.error("type", f"{kind!r} is no attribute type.{hint}")
    for key, allowed in _TYPES_WITH_KEY.items():
        if entry.get(key) is not None and kind not in allowed:
            raise entry.error(key, f"an attribute of type {kind} cannot have {key}, which is for: {', '.join(allowed)}")
    default = entry.get("default")
    attr = Attr(
        name=name,
        type=kind,
        required="default" not in entry and "default_from" not in entry,
        default=_frozen(default),
        choices=_choices(entry, kind),
        **{key: entry.typed(key, str, "text", "") for key in ("doc", "stricter")},
        **{key: entry.typed(key, str, "a name") for key in ("default_from", "per")},
        **{key: _limit(entry, key) for key in ("min", "max")},
    )
    if attr.default_from not in (None, *attrs):
        raise entry.error("default_from", f"there is no attribute {attr.default_from!r}")
    if default is not None:
        with entry.at("default"):
            attributes.read(attr, default)
    return attr


def _choices(entry: Section, kind: str) -> tuple[str | int, ...]:
    choices = entry.typed("choices", list, "a list", [])
    if kind not in ("int", "ints"):
        return tuple(map(str, choices))
    if not all(type(choice) is int for choice in choices):
        raise entry.error("choices", f"the choices of an attribute of type {kind} must be whole numbers")
    return tuple(choices)


def _limit(entry: Section, key: str) -> Any:
    limit = entry.typed(key, (int, float), "a number")
    if isinstance(limit, int) and abs(limit) > sys.float_info.max:
        raise entry.error(key, f"{key} is too large a number")
    return limit


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _ports(ports: Section, side: str, types: dict[str, tuple[str, ...]], attrs: tuple[Attr, ...]) -> tuple[Port, ...]:
    known_types = [*types, *BY_NAME, *(attr.name for attr in attrs if attr.type == "dtype")]
    layouts = [attr.name for attr in attrs if attr.type == "layout"]
    result: list[Port] = []
    for tag in ports:
        entry = ports.section(_identifier(ports, tag))
        entry.allow(("type", "shape", "follows", "optional", "variadic", "list", "differentiable", "doc"), tag)
        shape = entry.typed("shape", (str, int), 'a pattern such as "N C *S"')
        port = Port(
            tag=tag,
            type=entry.typed("type", str, "a type variable or a dtype"),
            shape=None if shape is None else str(shape),
            follows=entry.typed("follows", str, "the name of a layout attribute"),
            optional=entry.typed("optional", (bool, str), "true, or the attribute that asks for an output", False),
            variadic=entry.typed("variadic", (bool, str), "true, or an expression that counts the outputs", False),
            is_list=entry.typed("list", bool, "true or false", False),
            differentiable=entry.typed("differentiable", bool, "true or false", True),
            doc=entry.typed("doc", str, "text", ""),
        )
        if port.type not in (None, *known_types):
            raise entry.error(
                "type", f"{port.type!r} is no type variable or dtype.{suggestion(port.type, known_types)}"
            )
        if port.follows not in (None, *layouts):
            raise entry.error("follows", f"{port.follows!r} is no layout attribute.{suggestion(port.follows, layouts)}")
        if port.follows and (len(port.tokens) < 2 or any("*" in token for token in port.tokens[:2])):
            raise entry.error("follows", "a shape that follows a layout must start with two single axes")
        _check_tokens(entry, port, side)
        flags = [attr.name for attr in attrs if attr.type == "bool" and side == "outputs"]
        if isinstance(port.optional, str) and port.optional not in flags:
            raise entry.error("optional", "optional is true for an input, and names a bool attribute for an output")
        if result and (result[-1].variadic or (result[-1].optional is True and not port.optional)):
            raise ports.error(tag, f"{tag} cannot follow {result[-1].tag}, which is variadic or optional")
        result.append(port)
    return tuple(result)


def _check_tokens(entry: Section, port: Port, side: str) -> None:
    for token in port.tokens:
        if not re.fullmatch(r"\d+|\?|[*+?]?[^\W\d]\w*", token):
            hint = "Separate axes with spaces, and compute sizes under let"
            raise entry.error("shape", f"{token!r} is no letter, *run or number. {hint}")
        if token.startswith("?") and side != "outputs":
            raise entry.error("shape", f"{token} is a size that depends on the data, which only an output can have")
        if token.startswith("+") and (side != "inputs" or not port.variadic or port.tokens.count(token) > 1):
            raise entry.error("shape", f"{token} is a size of each tensor, and stands once in a variadic input")


def _rule(rules: Section, name: str) -> Rule:
    if not isinstance(rules[name], Section):
        return Rule(name, holds=rules.typed(name, str, "an expression or a mapping", ""))
    entry = rules.section(name)
    entry.allow(("holds", "text", "says", "stricter"), f"the rule {name}")
    if ("holds" in entry) == ("text" in entry):
        raise rules.error(name, f"{name} needs either holds (an expression) or text (for a rule of the shape_fn)")
    return Rule(name, **{key: entry.typed(key, str, "text", "") for key in entry})
