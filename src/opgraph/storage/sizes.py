"""Symbolic sizes and tensor types as JSON."""

import re
from collections.abc import Iterator
from typing import Any

from opgraph.dtypes import BY_NAME, name_of
from opgraph.errors import Error
from opgraph.shape_inference import sizes
from opgraph.shape_inference.sizes import Atom, Size, Symbol
from opgraph.shape_inference.tensor_type import TensorType

_FUNCTIONS = {
    **sizes.SIZE_FUNCTIONS,
    "+": lambda *terms: sizes.total(terms),
    "*": lambda *factors: sizes.product(factors),
}
_NAMELESS = re.compile(r"\?\d+")


class TypeEncoder:
    """Numbers the nameless sizes from 1, so that a file does not depend on what else its process did."""

    def __init__(self) -> None:
        self._numbers: dict[Symbol, int] = {}

    def type(self, type_: TensorType) -> dict[str, Any]:
        dtype = None if type_.dtype is None else name_of(type_.dtype)
        shape = None if type_.shape is None else [self.size(size) for size in type_.shape]
        return {"dtype": dtype, "shape": shape} | ({"list": True} if type_.is_list else {})

    def size(self, size: Size) -> Any:
        if isinstance(size, int):
            return size
        terms = [
            ([factor] if factor != 1 or not atoms else []) + list(map(self._atom, atoms))
            for atoms, factor in size.terms
        ]
        return _applied("+", [_applied("*", factors) for factors in terms])

    def _atom(self, atom: Atom) -> Any:
        if not isinstance(atom, Symbol):
            return [atom.function, *map(self.size, atom.arguments)]
        if atom.signed:
            raise Error(f"the size {atom.name} is not that of any tensor")
        if atom.name.isidentifier():
            return atom.name
        return f"?{self._numbers.setdefault(atom, len(self._numbers) + 1)}"


class TypeDecoder:
    """Gives each nameless size of a file a symbol that is new to this process, or what inference has found it to be."""

    def __init__(self) -> None:
        self._meanings: dict[str, Size] = {}

    def type(self, record: dict[str, Any]) -> TensorType:
        shape = None if record["shape"] is None else tuple(map(self.size, record["shape"]))
        if any(isinstance(size, int) and size < 0 for size in shape or ()):
            raise ValueError(f"a shape is {shape}")
        dtype = None if record["dtype"] is None else BY_NAME[record["dtype"]]
        return TensorType(dtype, shape, is_list=bool(record.get("list")))

    def size(self, saved: Any) -> Size:
        if (known := self._meanings.get(str(saved))) is not None:
            return known
        match saved:
            case int():
                return int(saved)
            case str() if saved.isidentifier():
                return sizes.symbol(saved)
            case str() if _NAMELESS.fullmatch(saved):
                return self._meanings.setdefault(saved, sizes.fresh())
            case [str(function), *arguments] if arguments:
                result: Size = _FUNCTIONS[function](*map(self.size, arguments))
                return result
        raise ValueError(f"a size is {saved!r}")

    def learn(self, record: dict[str, Any], inferred: TensorType) -> None:
        """Pair the nameless sizes that a result brings into being with those that inference has just made for it."""
        if record["shape"] is not None and inferred.shape is not None and len(record["shape"]) == len(inferred.shape):
            for saved, size in zip(record["shape"], inferred.shape, strict=True):
                if any(name not in self._meanings for name in _nameless_in(saved)):
                    self._meanings.setdefault(str(saved), size)


def _applied(function: str, arguments: list[Any]) -> Any:
    return arguments[0] if len(arguments) == 1 else [function, *arguments]


def _nameless_in(saved: Any) -> Iterator[str]:
    if isinstance(saved, list):
        for argument in saved[1:]:
            yield from _nameless_in(argument)
    elif isinstance(saved, str) and saved.startswith("?"):
        yield saved
