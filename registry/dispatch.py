"""Finds the code that a declaration names, when it is first needed.

A built-in name is `module.function` in the package for its role. A user's is `module:function`,
beside the file that declares the op.
"""

import importlib
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

from opgraph.errors import Error, suggestion
from opgraph.registry.schema import Op
from opgraph.registry.table import with_table_of

DEVICES = ("reference", "cpu", "cuda")


def kernel(op: Op, device: str) -> Any:
    """Return a function on arrays or a NativeKernel, or None if the op has no kernel for the device."""
    name = op.kernels.get(device)
    if name == "reference":
        return kernel(op, "reference")
    return None if name is None else with_table_of(op, resolve(op, name, f"kernels.{device}"))


def shape_fn(op: Op) -> Callable[..., Any]:
    return _function(op, op.shape_fn, "shape_inference.functions")


def values_fn(op: Op) -> Callable[..., Any]:
    if op.values == "reference":
        return _function(op, op.kernels.get("reference"), "kernels.reference")
    return _function(op, op.values, "shape_inference.functions")


def expansion(op: Op) -> Callable[..., Any]:
    return with_table_of(op, _function(op, op.expand, "expansions"))


def gradient(op: Op) -> Callable[..., Any]:
    return with_table_of(op, _function(op, op.gradient, "gradients"))


def resolve(op: Op, name: str, package: str) -> Any:
    """Return the object that `name` stands for in the op's declaration."""
    if op.code is not None and ":" in name:
        module_name, _, attribute = name.partition(":")
        module = op.code.module(module_name)
    else:
        module_name, _, attribute = name.rpartition(".")
        module = _builtin_module(package, module_name)
    if not hasattr(module, attribute):
        hint = suggestion(attribute, dir(module))
        raise Error(f"{op.name} names {name}, but {module_name} has no {attribute}.{hint}")
    return getattr(module, attribute)


def _function(op: Op, name: str | None, package: str) -> Callable[..., Any]:
    assert name is not None
    function: Callable[..., Any] = resolve(op, name, package)
    return function


@cache
def _builtin_module(package: str, name: str) -> ModuleType:
    return importlib.import_module(f"opgraph.{package}.{name}")
