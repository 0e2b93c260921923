"""Reads YAML into mappings that remember the line of each key."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from opgraph.errors import Error, suggestion
from opgraph.shape_inference.rules import BrokenRule


class Section(dict[str, Any]):
    """A mapping of a file, which can say where one of its keys stands."""

    def __init__(self, file: str, line: int) -> None:
        super().__init__()
        self.file, self.line = file, line
        self.lines: dict[str, int] = {}

    def error(self, key: str | None, message: str) -> Error:
        return Error(f"{self.file}:{self.lines.get(key or '', self.line)}: {message}")

    @contextmanager
    def at(self, key: str) -> Iterator[None]:
        """Give errors from other modules the line of a key."""
        try:
            yield
        except BrokenRule as broken:
            raise self.error(key, f"{key} breaks the rule that {broken.statement}: {broken.detail}") from None
        except Error as error:
            raise self.error(key, str(error)) from None

    def allow(self, keys: Collection[str], owner: str) -> None:
        for key in self:
            if key not in keys:
                hint = suggestion(key, keys) or f" Its keys are: {', '.join(keys)}"
                raise self.error(key, f"{owner} has no key {key!r}.{hint}")

    def typed(self, key: str, kind: type | tuple[type, ...], description: str, default: Any = None) -> Any:
        """Return the value of a key, or the default if it is missing or null."""
        value = self.get(key)
        if value is not None and not isinstance(value, kind):
            raise self.error(key, f"{key} must be {description}, not {value!r}")
        return default if value is None else value

    def section(self, key: str) -> Section:
        empty = Section(self.file, self.lines.get(key, self.line))
        section: Section = self.typed(key, Section, "a mapping", empty)
        return section

    def overlaid(self, other: Section) -> Section:
        """Return this mapping with the keys of the other added or replaced, or removed where they are null."""
        merged = Section(other.file, other.line)
        merged.update((key, value) for key, value in (self | other).items() if value is not None or key not in self)
        merged.lines = self.lines | other.lines
        return merged


class _Loader(yaml.SafeLoader):
    """Reads numbers and truth values as YAML 1.2 does: `1e-5` is a number, and `on` and a date are words."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep=True)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            # PyYAML's constructors trust a tag, and its patterns for numbers let through more than they can read.
            kind = node.tag.rpartition(":")[2]
            given = repr(node.value[:40]) if isinstance(node, yaml.ScalarNode) else "this"
            raise Error(f"{self.name}:{node.start_mark.line + 1}: {given} is no valid {kind}") from None


def _construct_section(loader: _Loader, node: yaml.Node) -> Section:
    section = Section(loader.name, node.start_mark.line + 1)
    if not isinstance(node, yaml.MappingNode):
        raise section.error(None, "!!map must stand before a mapping")
    merged: list[Any] = []
    for key_node, value_node in node.value:
        key, line = key_node.value, key_node.start_mark.line + 1
        if not isinstance(key, str):
            raise Error(f"{section.file}:{line}: a key must be a word")
        if key == "<<":
            models = loader.construct_object(value_node, deep=True)
            merged += models if isinstance(models, list) else [models]
            continue
        if key in section:
            raise Error(f"{section.file}:{line}: {key!r} is repeated; it also stands on line {section.lines[key]}")
        section[key], section.lines[key] = loader.construct_object(value_node, deep=True), line
    for model in merged:
        if not isinstance(model, Section):
            raise section.error(None, "<< takes a mapping, or a list of them")
        section.update({key: value for key, value in model.items() if key not in section})
    return section


_Loader.yaml_implicit_resolvers = {
    first: [
        (tag, pattern)
        for tag, pattern in resolvers
        if not tag.endswith((":timestamp", ":value")) and not (tag.endswith(":bool") and first in "yYnNoO")
    ]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)
_Loader.add_constructor("tag:yaml.org,2002:map", _construct_section)


def read_document(path: Path) -> Section:
    try:
        loader = _Loader(path.read_bytes())
        loader.name = str(path)
        document = loader.get_single_data()
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Error(f"{path}:{line}: not valid YAML: {error.problem}{_advice(error)}") from None
    except yaml.YAMLError as error:
        raise Error(f"{path} is not UTF-8 text: {str(error).splitlines()[0]}") from None
    except (ValueError, OverflowError) as error:  # the scanner's own, as for an escape past the end of Unicode
        raise Error(f"{path}: not valid YAML: {error}") from None
    except RecursionError:
        raise Error(f"{path} is nested too deeply") from None
    if not isinstance(document, Section):
        raise Error(f"{path}:1: the file must hold a mapping with the key 'ops'")
    return document


def _advice(error: yaml.MarkedYAMLError) -> str:
    """Name a cause that an editor does not show, or that YAML's own words hide."""
    if "'\\t'" in str(error.problem):
        return ". YAML allows no tab here: use spaces"
    if "alias" in f"{error.context} {error.problem}":
        return '. Put a shape that starts with a run in quotes: "*S"'
    before, space, _ = ((error.problem_mark and error.problem_mark.buffer) or "").partition("\N{NO-BREAK SPACE}")
    line = before.count("\n") + 1
    return f". Line {line} has a no-break space, as text from a web page may: retype it" if space else ""
