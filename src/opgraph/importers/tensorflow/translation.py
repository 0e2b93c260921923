"""What the translation of a TensorFlow op is given, and the table of translations."""

from __future__ import annotations

import importlib
import pkgutil
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from opgraph.dtypes import Array
from opgraph.errors import Error
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.importers.tensorflow import graphdef_pb2 as pb
from opgraph.importers.tensorflow.source import MOST_OUTPUTS, SourceNode
from opgraph.importers.tensorflow.tensors import decode_dtype, decode_shape, type_name

if TYPE_CHECKING:
    from opgraph.importers.tensorflow.importer import Importer

Translation: TypeAlias = Callable[..., Value | Sequence[Value]]
Function = TypeVar("Function", bound=Translation)

_TRANSLATIONS: dict[str, Translation] = {}
_REQUIRED: Any = object()
# The runtime's own notes, and the types and counts that the inputs themselves tell.
_SAYS_NOTHING_NEW = re.compile(r"_.*|N|T|T(?!runcate)\w+|SrcT|Index")


class Untranslatable(Error):  # noqa: N818
    """A node has no counterpart here. It stays in the graph, and only a session that needs it refuses."""


def translates(*ops: str) -> Callable[[Function], Function]:
    """Register `function(node, *inputs)`, which returns the results of these TensorFlow ops, or the leading ones."""

    def register(function: Function) -> Function:
        for op in ops:
            if _TRANSLATIONS.setdefault(op, function) is not function:
                raise ValueError(f"{op} is translated in {_TRANSLATIONS[op].__module__} and in {function.__module__}")
        return function

    return register


@cache
def translations() -> Mapping[str, Translation]:
    families = importlib.import_module("opgraph.importers.tensorflow.families")
    for module in pkgutil.iter_modules(families.__path__):
        importlib.import_module(f"{families.__name__}.{module.name}")
    return _TRANSLATIONS


class TfNode:
    """A node that is being translated into `graph`. It notes which attributes were read, so that none is lost."""

    def __init__(self, source: SourceNode, name: str, graph: Graph, importer: Importer) -> None:
        self.op, self.name, self.graph = source.op, name, graph
        self.source, self.importer = source, importer
        self.producer_version = importer.producer_version
        self._unread = set(source.attrs)

    def attr(self, name: str, default: Any = _REQUIRED) -> Any:
        """Return an attribute as plain Python. A list is a tuple, a function is its name, an unknown size is None."""
        self._unread.discard(name)
        if name in self.source.attrs:
            return self._decoded(self.source.attrs[name])
        if default is _REQUIRED:
            raise Untranslatable(f"it lacks the attribute {name}")
        return default

    def count(self, name: str) -> int:
        """Return an attribute that says how many results to make, each of which counts as a node."""
        count: int = self.attr(name)
        if not 0 <= count <= MOST_OUTPUTS:
            raise Untranslatable(f"{name} must be from 0 to {MOST_OUTPUTS:,}, not {count}")
        self.importer.count_nodes(count, self.name)
        return count

    def type_name(self, name: str) -> str:
        """Return TensorFlow's name for a type attribute, such as "quint8", which `attr` gives as uint8."""
        self._unread.discard(name)
        return type_name(self.source.attrs[name].type) if name in self.source.attrs else ""

    def ignore(self, *names: str) -> None:
        """Pass over attributes that cannot change the result."""
        self._unread.difference_update(names)

    def constant(self, value: Value) -> Array:
        """Return the array behind a value, which can then no longer be fed."""
        return self.importer.constants.evaluate(value, self.name)

    def refuse_unread(self) -> None:
        if unread := sorted(name for name in self._unread if not _SAYS_NOTHING_NEW.fullmatch(name)):
            raise Untranslatable(f"the attribute {', '.join(unread)} is not supported")

    def _decoded(self, attr: pb.AttrValue) -> Any:
        kind = attr.WhichOneof("value")
        if kind == "list":
            return tuple(
                self._entry(field.name, entry) for field, entries in attr.list.ListFields() for entry in entries
            )
        return () if kind is None else self._entry(kind, getattr(attr, kind))

    def _entry(self, kind: str, entry: Any) -> Any:
        match kind:
            case "s":
                return entry.decode(errors="replace")
            case "type":
                return decode_dtype(entry)
            case "shape":
                return decode_shape(entry)
            case "tensor":
                return self.importer.constants.decode(entry, self.source)
            case "func":
                return entry.name
            case "placeholder":
                raise Untranslatable("an attribute that a function's caller fills in is not supported")
        return entry
