"""What the translation of an op is given, and a format's table of translations."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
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


class TranslationTable(Mapping[str, Translation]):
    """The translations that the modules of one package register. A look-up imports only as many as it must."""

    def __init__(self, package: str, usual: str) -> None:
        """`usual` names the modules that most models need, which are searched first."""
        self._package, self._usual = package, usual.split()
        self._registered: dict[str, Translation] = {}
        self._found: dict[str, Translation | None] = {}

    def translates(self, *ops: str) -> Callable[[Function], Function]:
        """Register `function(node, *inputs)`, which returns the results of these ops, or the leading ones."""

        def register(function: Function) -> Function:
            for op in ops:
                if (first := self._registered.setdefault(op, function)) is not function:
                    raise ValueError(f"{op} is translated in {first.__module__} and in {function.__module__}")
            return function

        return register

    def translations(self) -> Mapping[str, Translation]:
        return self

    def __getitem__(self, op: str) -> Translation:
        if op not in self._found:
            for name in self._imported():
                # Another thread may be halfway through any other module.
                if op in self._registered and self._registered[op].__module__ == name:
                    break
            self._found[op] = self._registered.get(op)
        if (translation := self._found[op]) is None:
            raise KeyError(op)
        return translation

    def __iter__(self) -> Iterator[str]:
        return iter(self._complete)

    def __len__(self) -> int:
        return len(self._complete)

    @cached_property
    def _complete(self) -> Mapping[str, Translation]:
        deque(self._imported(), maxlen=0)
        return self._registered

    @cached_property
    def _modules(self) -> list[str]:
        folders = importlib.import_module(self._package).__path__
        return [module.name for module in pkgutil.walk_packages(folders, f"{self._package}.")]

    def _imported(self) -> Iterator[str]:
        """Import one module after another, and yield its name."""
        for name in self._usual:
            yield importlib.import_module(f"{self._package}.{name}").__name__
        for name in self._modules:
            yield importlib.import_module(name).__name__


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
