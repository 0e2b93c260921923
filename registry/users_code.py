"""The modules that a user's file of ops names, as they were when it was loaded."""

import contextlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from opgraph.errors import Error

_imported_packages: set[str] = set()  # those that were found beside a file of ops


class UsersCode:
    """Reads the modules at once, so that a later edit cannot reach them, and runs each when it is first needed."""

    def __init__(self, folder: Path, module_names: Iterable[str]) -> None:
        self._folder = folder
        self._modules: dict[str, ModuleType] = {}
        self._sources: dict[str, bytes] = {}
        importlib.invalidate_caches()
        for name in module_names:
            spec = None if "." in name else self._find(name)
            if spec and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
                with contextlib.suppress(OSError):  # It is reported if the module is ever needed.
                    self._sources[name] = Path(spec.loader.path).read_bytes()

    def module(self, name: str) -> ModuleType:
        if name not in self._modules:
            self._modules[name] = self._run(name)
        return self._modules[name]

    def _find(self, name: str) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.PathFinder.find_spec(name, [str(self._folder)])

    def _run(self, name: str) -> ModuleType:
        spec = None if "." in name else self._find(name)
        if spec is None or spec.loader is None:
            return self._import(name)
        sys.path.insert(0, str(self._folder))  # so that it can import its own neighbours
        shadowed = sys.modules.get(name)
        try:
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            if name in self._sources:
                exec(compile(self._sources[name], str(spec.origin), "exec"), vars(module))
            else:
                spec.loader.exec_module(module)
        except Exception as error:
            raise Error(f"importing {spec.origin} failed: {type(error).__name__}: {error}") from error
        finally:
            sys.path.remove(str(self._folder))
            # Two folders may each have a module of this name, and so may the program.
            sys.modules.pop(name, None)
            if shadowed is not None:
                sys.modules[name] = shadowed
        return module

    def _import(self, name: str) -> ModuleType:
        """Import a module as Python does, from a package beside the file or else from an installed one."""
        package = name.partition(".")[0]
        beside = self._find(package)
        places = list(getattr(sys.modules.get(package), "__path__", ()))
        if beside and package in sys.modules and list(beside.submodule_search_locations or ()) != places:
            if package not in _imported_packages:
                raise Error(
                    f"{self._folder} has a package {package}, but the program has imported another of that name"
                )
            for known in [known for known in sys.modules if known.partition(".")[0] == package]:
                del sys.modules[known]  # it lay beside another file of ops
        if beside and package not in sys.modules:
            _imported_packages.add(package)
        sys.path.insert(0, str(self._folder))
        try:
            return importlib.import_module(name)
        except Exception as error:
            if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
                raise Error(f"there is no module {name} in {self._folder}, and none is installed") from None
            raise Error(f"importing {name} failed: {type(error).__name__}: {error}") from error
        finally:
            sys.path.remove(str(self._folder))
