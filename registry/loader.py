"""Turns a file of declarations into schemas, and refuses any mistake with its file and line."""

import keyword
import re
import sys
from pathlib import Path
from typing import Any

from opgraph.dtypes import BY_NAME, GROUPS
from opgraph.errors import suggestion
from opgraph.registry import attributes, consistency
from opgraph.registry.dispatch import DEVICES
from opgraph.registry.document import Section, read_document
from opgraph.registry.schema import Attr, Op, Port, Rule

BUILTIN_FILE = Path(__file__).parent.parent / "ops.yaml"

_MAPPINGS = ("types", "attrs", "inputs", "require", "let", "outputs", "domain", "kernels")
_CODE = ("shape_fn", "values", "expand", "gradient", "strategy")
_FLAGS = ("elementwise", "effect", "dynamic", "structural")
_OP_KEYS = ("doc", "like", "stands_for", *_MAPPINGS, *_CODE, *_FLAGS)
_SPECIAL_CODE = {"values": "reference", "gradient": "zero", "cpu": "reference", "cuda": "reference"}
_TYPES_WITH_KEY = {
    "per": ("ints", "pairs", "padding"),
    "choices": ("str", "dtype"),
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


def _op(name: str, entry: Section, file: str | None, line: int) -> Op:
    types = {variable: _dtype_names(entry.section("types"), variable) for variable in entry.section("types")}
    attrs = tuple(_attr(entry.section("attrs"), key) for key in entry.section("attrs"))
    inputs, outputs = (_ports(entry.section(key), types, attrs) for key in ("inputs", "outputs"))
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
        kernels={key: code for key in kernels if (code := _code(kernels, key, name, file))},
        **{key: _code(entry, key, name, file) for key in _CODE},
        **{key: entry.typed(key, bool, "true or false", False) for key in _FLAGS},
        stands_for=entry.typed("stands_for", str, "the name of a TensorFlow op"),
        file=file,
        line=line,
    )
    for check in consistency.check_parts, consistency.check_names, consistency.check_kinds:
        check(op, entry)
    return op


def _dtype_names(types: Section, variable: str) -> tuple[str, ...]:
    given = types.typed(variable, (str, list), "a dtype, a group of them, or a list of those", "")
    names, known = tuple(map(str, [given] if isinstance(given, str) or not given else given)), [*GROUPS, *BY_NAME]
    for name in names:
        if name not in known:
            raise types.error(variable, f"{name!r} is no dtype or group.{suggestion(name, known)}")
    return names


def _code(section: Section, key: str, op: str, file: str | None) -> Any:
    name = section.typed(key, str, "the name of a function")
    if name is None or name == _SPECIAL_CODE.get(key):
        return name
    name = name.replace("$op", op)
    if not re.fullmatch(r"\w+(\.\w+)+" if file is None else r"\w+:\w+", name):
        raise section.error(key, f"{name!r} must have the form module{'.' if file is None else ':'}function")
    return name


def _attr(attrs: Section, name: str) -> Attr:
    entry = attrs.section(_identifier(attrs, name))
    entry.allow(("type", "default", "default_from", "per", "min", "max", "choices", "doc"), f"the attribute {name}")
    kind = entry.typed("type", str, "text", "")
    if kind not in attributes.TYPES:
        hint = suggestion(kind, attributes.TYPES) or f" They are: {', '.join(attributes.TYPES)}"
        raise entry.error("type", f"{kind!r} is no attribute type.{hint}")
    for key, kinds in _TYPES_WITH_KEY.items():
        if entry.get(key) is not None and kind not in kinds:
            raise entry.error(key, f"an attribute of type {kind} cannot have {key}, which is for: {', '.join(kinds)}")
    default = entry.get("default")
    attr = Attr(
        name=name,
        type=kind,
        required="default" not in entry and "default_from" not in entry,
        default=_frozen(default),
        choices=tuple(map(str, entry.typed("choices", list, "a list", []))),
        doc=entry.typed("doc", str, "text", ""),
        **{key: entry.typed(key, str, "a name") for key in ("default_from", "per")},
        **{key: _limit(entry, key) for key in ("min", "max")},
    )
    if attr.default_from not in (None, *attrs):
        raise entry.error("default_from", f"there is no attribute {attr.default_from!r}")
    if default is not None:
        with entry.at("default"):
            attributes.read(attr, default)
    return attr


def _limit(entry: Section, key: str) -> Any:
    limit = entry.typed(key, (int, float), "a number")
    if isinstance(limit, int) and abs(limit) > sys.float_info.max:
        raise entry.error(key, f"{key} is too large a number")
    return limit


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _ports(ports: Section, types: dict[str, tuple[str, ...]], attrs: tuple[Attr, ...]) -> tuple[Port, ...]:
    known_types = [*types, *BY_NAME, *(attr.name for attr in attrs if attr.type == "dtype")]
    layouts = [attr.name for attr in attrs if attr.type == "layout"]
    result: list[Port] = []
    for tag in ports:
        entry = ports.section(_identifier(ports, tag))
        entry.allow(("type", "shape", "follows", "optional", "variadic", "list", "differentiable"), tag)
        shape = entry.typed("shape", (str, int), 'a pattern such as "N C *S"')
        port = Port(
            tag=tag,
            type=entry.typed("type", str, "a type variable or a dtype"),
            shape=None if shape is None else str(shape),
            follows=entry.typed("follows", str, "the name of a layout attribute"),
            optional=entry.typed("optional", bool, "true or false", False),
            variadic=entry.typed("variadic", (bool, str), "true, or an expression that counts the outputs", False),
            is_list=entry.typed("list", bool, "true or false", False),
            differentiable=entry.typed("differentiable", bool, "true or false", True),
        )
        if port.type not in (None, *known_types):
            raise entry.error(
                "type", f"{port.type!r} is no type variable or dtype.{suggestion(port.type, known_types)}"
            )
        if port.follows not in (None, *layouts):
            raise entry.error("follows", f"{port.follows!r} is no layout attribute.{suggestion(port.follows, layouts)}")
        if port.follows and (len(port.tokens) < 2 or any("*" in token for token in port.tokens[:2])):
            raise entry.error("follows", "a shape that follows a layout must start with two single axes")
        for token in port.tokens:
            if not re.fullmatch(r"\d+|\*?[^\W\d]\w*", token):
                hint = "Separate axes with spaces, and compute sizes under let"
                raise entry.error("shape", f"{token!r} is no letter, *run or number. {hint}")
        if result and (result[-1].variadic or (result[-1].optional and not port.optional)):
            raise ports.error(tag, f"{tag} cannot follow {result[-1].tag}, which is variadic or optional")
        result.append(port)
    return tuple(result)


def _rule(rules: Section, name: str) -> Rule:
    if not isinstance(rules[name], Section):
        return Rule(name, holds=rules.typed(name, str, "an expression or a mapping", ""))
    entry = rules.section(name)
    entry.allow(("holds", "text", "says", "stricter"), f"the rule {name}")
    if ("holds" in entry) == ("text" in entry):
        raise rules.error(name, f"{name} needs either holds (an expression) or text (for a rule of the shape_fn)")
    return Rule(name, **{key: entry.typed(key, str, "text", "") for key in entry})
