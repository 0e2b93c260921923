"""Finds the code that a declaration names, when it is first needed.

A built-in name is `module.function` in the package for its role. A user's is `module:function`,
beside the file that declares the op.
"""

import importlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from opgraph.errors import Error, suggestion
from opgraph.registry.schema import Op

DEVICES = ("reference", "cpu", "cuda")


def kernel(op: Op, device: str) -> Any:
    """Return a function on arrays or a NativeKernel, or None if the op has no kernel for the device."""
    name = op.kernels.get(device)
    if name == "reference":
        return kernel(op, "reference")
    return None if name is None else resolve(op, name, f"kernels.{device}")


def shape_fn(op: Op) -> Callable[..., Any]:
    return _function(op, op.shape_fn, "shape_inference.functions")


def values_fn(op: Op) -> Callable[..., Any]:
    if op.values == "reference":
        return _function(op, op.kernels.get("reference"), "kernels.reference")
    return _function(op, op.values, "shape_inference.functions")


def expansion(op: Op) -> Callable[..., Any]:
    return _function(op, op.expand, "expansions")


def gradient(op: Op) -> Callable[..., Any]:
    return _function(op, op.gradient, "gradients")


def resolve(op: Op, name: str, package: str) -> Any:
    """Return the object that `name` stands for in the op's declaration."""
    return _resolve(op.file, name, package, op.name)


def forget_users_code() -> None:
    """Have users' modules imported anew, as they may have been edited."""
    importlib.invalidate_caches()
    _resolve.cache_clear()
    _module_beside.cache_clear()


def _function(op: Op, name: str | None, package: str) -> Callable[..., Any]:
    assert name is not None
    function: Callable[..., Any] = resolve(op, name, package)
    return function


@cache
def _resolve(file: str | None, name: str, package: str, op_name: str) -> Any:
    if ":" in name and file is not None:
        module_name, attribute = name.split(":")
        module = _module_beside(Path(file).parent, module_name)
    else:
        module_name, _, attribute = name.rpartition(".")
        module = importlib.import_module(f"opgraph.{package}.{module_name}")
    if not hasattr(module, attribute):
        raise Error(
            f"{op_name} names {name}, but {module_name} has no {attribute}.{suggestion(attribute, dir(module))}"
        )
    return getattr(module, attribute)


@cache
def _module_beside(folder: Path, name: str) -> ModuleType:
    spec = importlib.machinery.PathFinder.find_spec(name, [str(folder)])
    if spec is None or spec.loader is None:
        raise Error(f"there is no module {name} in {folder}")
    sys.path.insert(0, str(folder))  # so that it can import its own neighbours
    shadowed = sys.modules.get(name)
    try:
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    except Exception as error:
        raise Error(f"importing {spec.origin} failed: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(folder))
        # Two folders may each have a module of this name, and so may the program.
        sys.modules.pop(name, None)
        if shadowed is not None:
            sys.modules[name] = shadowed
    return module
