"""Nodes, and the values that flow between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from opgraph import upward
from opgraph.dtypes import DType
from opgraph.errors import Error
from opgraph.graph.size_owners import note_owner
from opgraph.registry.schema import Op
from opgraph.shape_inference.sizes import Shape
from opgraph.shape_inference.tensor_type import TensorType

if TYPE_CHECKING:
    from opgraph.graph.graph import Graph


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """One use of an op."""

    owner: Graph  # the twin of its graph; see lifetime.py
    op: Op
    name: str  # what messages call it; the nodes made for one imported node share its name
    inputs: tuple[Value | None, ...]  # None for an optional input that was not given
    attrs: Mapping[str, Any]  # a size attribute may be a Value, which is read when a plan is built
    position: int  # among the nodes of its graph
    control: tuple[Node, ...] = ()  # nodes with effects, which run whenever this one is needed
    outputs: tuple[Value, ...] = ()
    source_op: str = ""  # the op of the imported node whose result this one gives
    _operands: tuple[Value, ...] = field(init=False)

    def __post_init__(self) -> None:
        self.rewire(self.inputs, self.attrs)

    def rewire(self, inputs: tuple[Value | None, ...], attrs: Mapping[str, Any]) -> None:
        """Change what the node reads. Nothing else may, since `operands` would not follow."""
        self.inputs, self.attrs = inputs, attrs
        self._operands = tuple([value for value in (*inputs, *attrs.values()) if type(value) is Value])

    def __repr__(self) -> str:
        return f"<{self.op.name} node {self.name!r}>"

    @property
    def graph(self) -> Graph:
        return self.owner.current()

    def input(self, position: int) -> Value:
        """Return an input that the op requires."""
        value = self.inputs[position]
        assert value is not None
        return value

    @property
    def late_attrs(self) -> dict[str, Value]:
        return {name: value for name, value in self.attrs.items() if isinstance(value, Value)}

    @property
    def operands(self) -> list[Value]:
        """Every value that the node reads, as an input or as an attribute."""
        return [*self._operands]

    @property
    def subgraphs(self) -> list[Graph]:
        return [self.attrs[attr.name] for attr in self.op.attrs if attr.type == "graph"] if self.op.structural else []

    @property
    def has_effect(self) -> bool:
        return self.op.effect or (self.op.structural and any(subgraph.has_effects for subgraph in self.subgraphs))


@dataclass(frozen=True, eq=False, repr=False)
class _Identity:
    """What `==` and `!=` give for a Value: a truth for Python's containers, which no op takes for a mask."""

    truth: bool

    def __bool__(self) -> bool:
        return self.truth

    def __repr__(self) -> str:
        return "a result of == or != on a Value. To compare elements, use ops.equal or ops.not_equal"

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise Error(f"a tensor is needed, and not {self!r}")


_FALSE, _TRUE = _Identity(False), _Identity(True)


def _unary(op: str) -> Callable[[Value], Value]:
    return lambda value: value.graph.apply(op, [value])


def _binary(op: str, *, swapped: bool = False) -> Callable[[Value, Any], Value]:
    return lambda value, other: value.graph.apply(op, [other, value] if swapped else [value, other])


@dataclass(eq=False, repr=False, slots=True)
class Value:
    """A tensor, or a list of them, that a node gives. Python's operators on it add nodes, but `==` is identity."""

    node: Node
    index: int
    type: TensorType
    name: str = ""

    __array_ufunc__ = None  # so that `array + value` comes here

    @property
    def graph(self) -> Graph:
        return self.node.owner.current()

    @property
    def tag(self) -> str:
        return self.node.op.output_port(self.index).tag

    @property
    def shape(self) -> Shape | None:
        """Ints and symbolic sizes, or None if even the rank is unknown."""
        if not self.type.is_concrete:
            note_owner(self.type.shape, self.graph)
        return self.type.shape

    @property
    def dtype(self) -> DType | None:
        return self.type.dtype

    def __repr__(self) -> str:
        return f"<Value {self.name!r}: {self.type}>"

    def __reduce__(self) -> Any:
        return upward.reduce_value(self)

    def __eq__(self, other: object) -> Any:
        return _TRUE if self is other else _FALSE

    def __ne__(self, other: object) -> Any:
        return _FALSE if self is other else _TRUE

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        raise Error(f"{self.name} has no truth value until the graph runs: use opgraph.cond or ops.where")

    def __iter__(self) -> Iterator[Value]:
        if not self.shape or not isinstance(self.shape[0], int):
            raise Error(f"cannot iterate over {self.name}, which is {self.type}")
        return (self[place] for place in range(self.shape[0]))

    def __getitem__(self, key: Any) -> Value:
        words, entries = [], []
        for entry in key if isinstance(key, tuple) else (key,):
            if isinstance(entry, slice):
                words.append(f"{'a' * (entry.start is not None)}:{'b' * (entry.stop is not None)}")
                parts = zip((entry.start, entry.stop, entry.step), (0, 0, 1), strict=True)
                entries.append([default if part is None else part for part, default in parts])
            else:
                words.append("new" if entry is None else "..." if entry is ... else "a")
                entries.append([entry if words[-1] == "a" else 0, 0, 1])
        attrs = {name: [entry[place] for entry in entries] for place, name in enumerate(("start", "stop", "step"))}
        return self.graph.apply("subscript", [self], {"form": " ".join(words), **attrs})

    __add__, __radd__ = _binary("add"), _binary("add", swapped=True)
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", swapped=True)
    __mul__, __rmul__ = _binary("multiply"), _binary("multiply", swapped=True)
    __truediv__, __rtruediv__ = _binary("divide"), _binary("divide", swapped=True)
    __floordiv__, __rfloordiv__ = _binary("floor_divide"), _binary("floor_divide", swapped=True)
    __mod__, __rmod__ = _binary("mod"), _binary("mod", swapped=True)
    __pow__, __rpow__ = _binary("power"), _binary("power", swapped=True)
    __matmul__, __rmatmul__ = _binary("matmul"), _binary("matmul", swapped=True)
    __and__, __rand__ = _binary("logical_and"), _binary("logical_and", swapped=True)
    __or__, __ror__ = _binary("logical_or"), _binary("logical_or", swapped=True)
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __neg__, __abs__, __invert__ = _unary("negative"), _unary("abs"), _unary("logical_not")
