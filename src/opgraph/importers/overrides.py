"""The shapes and constants that the user gives to `load`, and the types of a graph's inputs."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from opgraph.dtypes import DType
from opgraph.errors import Error, suggestion
from opgraph.graph.graph import Graph
from opgraph.graph.literals import as_array, is_literal
from opgraph.graph.value import Value
from opgraph.registry.calls import has_type
from opgraph.shape_inference.sizes import Size, symbol, symbols_of
from opgraph.shape_inference.tensor_type import TensorType, as_shape

_OUTPUT_NUMBER = re.compile(r":[0-9]+\Z")


class Overrides:
    def __init__(self, shapes: Mapping[str, Any], constants: Mapping[str, Any], size_names: Iterable[str] = ()) -> None:
        """`size_names` are those that the file itself uses."""
        self._shapes = {name: as_shape(shape) for name, shape in _by_tensor("shapes", shapes).items()}
        self._constants = _by_tensor("constants", constants)
        self._inputs: list[str] = []
        self._fixed: list[Value] = []
        taken = {each.name for shape in self._shapes.values() for each in symbols_of(shape or ())} | set(size_names)
        self._batch_names, self._other_names = _size_names("N", taken), _size_names("D", taken)

    def input_type(self, node: str, output: int, declared: tuple[DType, Sequence[Size | None] | None]) -> TensorType:
        """Return an input's type, with a name of its own for each size that the file leaves open."""
        (dtype, sizes), name = declared, f"{node}:{output}"
        self._inputs.append(name)
        if name in self._shapes or sizes is None:
            return TensorType(dtype, self._shapes.get(name))
        names = itertools.chain([self._batch_names], itertools.repeat(self._other_names))
        pairs = zip(sizes, names, strict=False)
        return TensorType(dtype, tuple(symbol(next(free)) if size is None else size for size, free in pairs))

    def fixed(self, name: str, value: Value) -> Value:
        """Return the constant that the user gave for a tensor, or else the tensor."""
        if name not in self._constants:
            return value
        given = self._constants.pop(name)
        try:
            array = as_array(given, value.dtype)
        except Error as error:
            raise Error(f"constants: {name} is {value.type}, and {error}") from None
        if not has_type(array, value.type.without_values()):
            advice = "" if is_literal(given) or array.dtype == value.dtype else ". Convert it with .astype"
            raise Error(f"constants: {name} must be {value.type}, not {TensorType.of(array)}{advice}")
        self._fixed.append(value.graph.constant(array))
        return self._fixed[-1]

    def refuse_unused(self, graph: Graph, bypassed: Iterable[Value]) -> None:
        for name in self._shapes.keys() - set(self._inputs):
            inputs = ", ".join(self._inputs[:10]) or "none"
            raise Error(f"shapes: {name} is not an input.{suggestion(name, self._inputs)} The inputs are: {inputs}")
        for name in self._constants:
            raise Error(f"constants: {graph[name].name} cannot be fixed")
        for value in set(self._fixed).intersection(bypassed):
            raise Error(f"constants: {value.name} is a cond's own copy of its predicate. Fix the predicate itself")


def tensor_name(name: str) -> str:
    """Return a name in full: "x" means "x:0"."""
    return name if _OUTPUT_NUMBER.search(name) else f"{name}:0"


def _by_tensor(argument: str, given: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise Error(f"{argument} must be a dict whose keys are the names of tensors")
    by_tensor = {tensor_name(name): value for name, value in given.items()}
    if len(by_tensor) < len(given):
        raise Error(f'{argument} names a tensor twice, with and without ":0"')
    return by_tensor


def _size_names(letter: str, taken: set[str]) -> Iterator[str]:
    names = itertools.chain([letter], (f"{letter}{number}" for number in itertools.count(2)))
    return (name for name in names if name not in taken)
