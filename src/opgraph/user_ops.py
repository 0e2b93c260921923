"""Registers the ops of a user's own file."""

import os
from dataclasses import replace
from pathlib import Path

from opgraph.errors import Error
from opgraph.graph.warning import warn_user
from opgraph.registry import dispatch
from opgraph.registry.schema import Op
from opgraph.registry.table import OPS, register
from opgraph.registry.users_code import UsersCode


def load_ops(path: str | os.PathLike[str]) -> list[str]:
    """Add the ops of a YAML file to `opgraph.ops`, and return their names. Nothing is added if one has a fault.

    The modules that the file names are imported, so load only a file that you would run.
    """
    from opgraph.registry.loader import load_declarations  # the built-in ops need no YAML parser

    if not isinstance(path, str | os.PathLike):
        raise Error(f"load_ops needs the path of a YAML file, not {path!r}")
    declared = load_declarations(Path(path), builtin=False)
    code = UsersCode(Path(path).resolve().parent, {module for op in declared for module in _modules_of(op)})
    ops = [replace(op, code=code) for op in declared]
    for op in ops:
        _find_code(op)
    for op in ops:
        if (earlier := OPS.get(op.name)) and earlier.file not in (None, op.file):
            warn_user(f"{op.file} takes the name {op.name} from {earlier.file}. Existing nodes keep the earlier op")
    register(ops)
    return [op.name for op in ops]


def _modules_of(op: Op) -> list[str]:
    names = *op.kernels.values(), op.shape_fn, op.values, op.expand, op.gradient, op.strategy
    return [name.partition(":")[0] for name in names if name and ":" in name]


def _find_code(op: Op) -> None:
    """Report a mistyped name now. A fast kernel waits for its device, as its module may need a GPU or a build."""
    for name in op.kernels.get("reference"), op.shape_fn, op.expand, op.gradient:
        if name is not None and ":" in name:
            try:
                if not callable(dispatch.resolve(op, name, "")):
                    raise Error(f"{op.name} names {name}, which is no function")
            except Error as error:
                raise Error(f"{op.file}:{op.line}: {error}") from error
