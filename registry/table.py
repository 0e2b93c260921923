"""The ops that this process knows, by name."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from opgraph.errors import Error, suggestion
from opgraph.registry.builtin import BUILTIN_OPS
from opgraph.registry.schema import Op

_ops = {op.name: op for op in BUILTIN_OPS}

OPS: Mapping[str, Op] = MappingProxyType(_ops)


def find_op(name: str) -> Op:
    if name not in _ops:
        raise Error(f"there is no op {name!r}.{suggestion(name, _ops)}")
    return _ops[name]


def register(ops: Sequence[Op]) -> None:
    """Add a user's ops, all or none. Each replaces an earlier one of a user's with its name."""
    for op in ops:
        if op.name in _ops and _ops[op.name].file is None:
            raise Error(f"{op.file}:{op.line}: {op.name} is the name of a built-in op")
    _ops.update((op.name, op) for op in ops)
