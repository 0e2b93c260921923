"""The table of mappings.

A mapping is `function(translator, *inputs, **attrs)`, and returns the op's results. It may return None to have the op
expanded. A size attribute holds numbers, or symbolic sizes that `translator.sizes` can compute, or is a Tensor if its
length is not known. Using any of the last two as a number raises NotKnownYet, which refuses the node.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from opgraph.registry.schema import Op
from opgraph.registry.table import find_op

Function = TypeVar("Function", bound=Callable[..., Any])


class Unexportable(Exception):  # noqa: N818  (one finding, of those that the export's error lists)
    """ONNX cannot say this node. The message says why."""


class Mapping(NamedTuple):
    function: Callable[..., Any]
    becomes: str  # for the manual's table
    widens: bool


MAPPINGS: dict[str, Mapping] = {}


def maps(*ops: str, to: str, widens: bool = True) -> Callable[[Function], Function]:
    """Register a mapping. With `widens`, the dtypes that runtimes move but seldom compute in arrive as wider ones."""

    def register(function: Function) -> Function:
        MAPPINGS.update({find_op(op).name: Mapping(function, to, widens) for op in ops})
        return function

    return register


def mapping_of(op: Op) -> Mapping | None:
    return MAPPINGS.get(op.name) if op.file is None else None
