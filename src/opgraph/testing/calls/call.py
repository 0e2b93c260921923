"""One call to an op, and the Python that makes it again."""

import math
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any

import numpy as np

from opgraph.dtypes import BFLOAT16, COMPLEX, FLOATS, STRING, Array, name_of
from opgraph.registry import inference
from opgraph.registry.schema import Op
from opgraph.registry.scope import Scope
from opgraph.shape_inference.rules import BrokenRule
from opgraph.shape_inference.sizes import Shape
from opgraph.shape_inference.tensor_type import TensorType

# Ways to hold the same values in memory: a function, and its source.
VIEWS: Mapping[str, tuple[Callable[[Array], Array], str]] = {
    "dense": (lambda array: array, "{}"),
    "column-major": (np.asfortranarray, "np.asfortranarray({})"),
    "reversed": (lambda array: np.flip(np.flip(array).copy()), "np.flip(np.flip({}).copy())"),
    "spaced": (lambda array: np.repeat(array, 2, -1)[..., ::2], "np.repeat({}, 2, -1)[..., ::2]"),
}
_LONGEST_LITERAL = 100  # elements; a larger array is written as the expression that drew it


@dataclass(frozen=True, eq=False, repr=False)
class Call:
    op: Op
    values: tuple[Any, ...]  # an array for each input, or None for an optional one that is not given
    attrs: Mapping[str, Any]
    view: str = "dense"
    neighbours: Callable[[], Iterable["Call"]] = tuple  # calls of its kind, in which one thing is simpler
    recipes: tuple[str | None, ...] = ()  # for each input, an expression that draws its numbers again
    oddity: float = 0  # how far it is from the simplest call with these shapes

    @cached_property
    def inputs(self) -> tuple[Any, ...]:
        """The arrays in the call's view, with a variadic input spliced in."""
        return tuple(VIEWS[self.view][0](value) if _has_axes(value) else value for value in self.values)

    @cached_property
    def types(self) -> tuple[TensorType | None, ...]:
        return tuple(None if value is None else TensorType.of(value) for value in self.values)

    @property
    def input_shapes(self) -> tuple[Shape | None, ...]:
        """The shape of each input, or None for one that is not given."""
        return tuple(None if type_ is None else type_.shape for type_ in self.types)

    @property
    def output_shapes(self) -> tuple[Shape | None, ...]:
        """The shapes that the declaration gives. It raises the RuleError of a call that breaks a rule."""
        return tuple(type_.shape for type_ in inference.infer(self.op, self.types, self.attrs).types)

    @cached_property
    def full_attrs(self) -> Mapping[str, Any]:
        """The attributes as a kernel gets them: with the defaults, and written out for each axis."""
        try:
            return Scope(self.op, self.types, inference.read_attrs(self.op, self.attrs)).attrs
        except BrokenRule:  # the shapes or a bound are wrong, so the attributes can only be passed on
            return {attr.name: self.attrs.get(attr.name, attr.default) for attr in self.op.attrs}

    @property
    def is_empty(self) -> bool:
        return any(0 in (shape or ()) for shape in self.input_shapes)

    @property
    def has_lists(self) -> bool:
        return any(port.is_list for port in (*self.op.inputs, *self.op.outputs))

    @property
    def size(self) -> float:
        """Orders calls by their elements and ranks, with an empty axis just after one of size 1."""
        shapes = (type_.dims if type_.shape else () for type_ in self.types if type_)
        return sum(math.prod((size or 1.5) + 0.01 for size in shape) for shape in shapes) + self.oddity

    def random(self) -> Random:
        """Return the source of a check's own choices. It depends on the call alone, so that a failure repeats."""
        return Random(zlib.crc32(repr(self).encode()))

    def __repr__(self) -> str:
        tensors = [f"{self.op.input_port(place).tag}: {type_}" for place, type_ in enumerate(self.types) if type_]
        return f"{self.op.name}({', '.join([*tensors, *(f'{key}={value!r}' for key, value in self.attrs.items())])})"

    def source(self, devices: tuple[str, ...]) -> str:
        """Return a program that checks this one call."""
        lines = ["import numpy as np", "import opgraph as og", "from opgraph.testing import check_call"]
        lines += ["from ml_dtypes import bfloat16"] * any(type_ and type_.dtype == BFLOAT16 for type_ in self.types)
        lines += [f"og.load_ops({self.op.file!r})"] if self.op.file else []
        names = []
        for place, value in enumerate(self.values):
            port = self.op.input_port(place)
            names.append("None" if value is None else f"{port.tag}{place}" if port.variadic else port.tag)
            if value is not None:
                view = VIEWS[self.view if _has_axes(value) else "dense"][1]
                lines.append(
                    f"{names[-1]} = {view.format(_literal(value, self.recipes[place] if self.recipes else None))}"
                )
        arguments = f"{self.op.name!r}, [{', '.join(names)}], {dict(self.attrs)!r}, devices={list(devices)!r}"
        return "\n".join([*lines, f"check_call({arguments})"])


def _has_axes(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0


def _literal(array: Any, recipe: str | None) -> str:
    if not isinstance(array, np.ndarray):
        return repr(array)
    dtype = "bfloat16" if array.dtype == BFLOAT16 else "object" if array.dtype == STRING else repr(name_of(array.dtype))
    if not array.size:
        return f"np.zeros({array.shape}, {dtype})"
    if recipe is not None and array.size > _LONGEST_LITERAL:
        return f"({recipe}).astype({dtype})"
    if array.dtype in COMPLEX:
        return f"{_literal(np.stack([array.real, array.imag], -1), None)}.view({dtype})[..., 0]"
    if array.dtype not in FLOATS:
        return f"np.array({array.tolist()}, {dtype})"
    text = str(array.astype(float).tolist()).replace("nan", "np.nan").replace("inf", "np.inf")
    return f"np.array({text}, {dtype})"
