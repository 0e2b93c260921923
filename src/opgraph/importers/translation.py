"""What the translation of an op is given, and a format's table of translations."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

from opgraph.dtypes import Array
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.importers.constants import Constants
from opgraph.importers.untranslated import Untranslatable

Translation: TypeAlias = Callable[..., Value | Sequence[Value]]
Function = TypeVar("Function", bound=Translation)

REQUIRED: Any = object()


class TranslationTable:
    """The translations that the modules of one package register."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._registered: dict[str, Translation] = {}

    def translates(self, *ops: str) -> Callable[[Function], Function]:
        """Register `function(node, *inputs)`, which returns the results of these ops, or the leading ones."""

        def register(function: Function) -> Function:
            for op in ops:
                if (first := self._registered.setdefault(op, function)) is not function:
                    raise ValueError(f"{op} is translated in {first.__module__} and in {function.__module__}")
            return function

        return register

    def translations(self) -> Mapping[str, Translation]:
        return self._complete

    @cached_property
    def _complete(self) -> Mapping[str, Translation]:
        package = importlib.import_module(self._package)
        for module in pkgutil.walk_packages(package.__path__, f"{self._package}."):
            importlib.import_module(module.name)
        return self._registered


class ImportedNode(ABC):
    """A node that is being translated into `graph`. It notes which attributes were read, so that none is lost."""

    def __init__(self, op: str, name: str, graph: Graph, attr_names: Collection[str], constants: Constants) -> None:
        self.op, self.name, self.graph = op, name, graph
        self.attr_names = attr_names
        self._constants = constants
        self._unread = set(attr_names)

    def attr(self, name: str, default: Any = REQUIRED) -> Any:
        """Return an attribute as plain Python. A list is a tuple, and an unknown size is None."""
        self._unread.discard(name)
        if name in self.attr_names:
            return self._decode_attr(name)
        if default is REQUIRED:
            raise Untranslatable(f"it lacks the attribute {name}")
        return default

    def ignore(self, *names: str) -> None:
        """Pass over attributes that cannot change the result."""
        self._unread.difference_update(names)

    def constant(self, value: Value) -> Array:
        """Return the array behind a value, which can then no longer be fed."""
        return self._constants.evaluate(value, self.name)

    def refuse_unread(self) -> None:
        if self._unread:
            raise Untranslatable(f"the attribute {', '.join(sorted(self._unread))} is not supported")

    @abstractmethod
    def _decode_attr(self, name: str) -> Any: ...
