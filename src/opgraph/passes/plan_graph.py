"""The graph that a plan is made from. It expands, folds and merges nodes as they are added."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import STRING, Array
from opgraph.errors import Error
from opgraph.graph.graph import Graph
from opgraph.graph.value import Node, Value
from opgraph.kernels.constants import Constant, ConstantPool
from opgraph.options import Limits, Options
from opgraph.registry import dispatch
from opgraph.registry.calls import call_kernel
from opgraph.registry.inference import infer, node_title
from opgraph.registry.schema import Op
from opgraph.registry.table import find_op
from opgraph.shape_inference.tensor_type import TensorType

_CHANGE_ONLY_TYPE = ("identity", "cast", "reshape", "broadcast_to")  # with the same type, the values are the same
_FREE_GROWTH = 64  # elements by which any folded result may outgrow its largest operand
_GROWTH_BUDGET = 1 << 22  # elements by which all the others together may


def constant_of(value: Value | None) -> Constant | None:
    """Return the constant behind a value of a PlanGraph, if there is one."""
    return value.node.attrs["array"] if value is not None and value.node.op.name == "constant" else None


def is_ready(type_: TensorType) -> bool:
    """Whether enough is known of an operand to choose kernels for the node that reads it."""
    return type_.is_concrete or type_.is_list


def refuse_if_too_large(op: Op, name: str, type_: TensorType, limits: Limits) -> None:
    limit = limits.tensor_bytes
    if type_.dtype is not None and type_.is_concrete and math.prod(type_.dims) * type_.dtype.itemsize > limit:
        advice = "Pass limits=opgraph.Limits(tensor_bytes=...) to allow more"
        raise Error(f"{node_title(op.name, name)}: {type_} exceeds the limit of {limit:,} bytes. {advice}")


class PlanGraph(Graph):
    def __init__(self, pool: ConstantPool, options: Options, device: str = "reference") -> None:
        super().__init__()
        self.pool, self.options, self._device = pool, options, device
        self._merged: dict[Hashable, tuple[Value, ...]] = {}
        self._growth_left = _GROWTH_BUDGET
        self.warnings: list[str] = []

    def warn(self, op: str, message: str) -> None:
        """Keep it for every run of the plan, since a plan is made only once."""
        self.warnings.append(f"{node_title(op, self._label)}: {message}")

    def has_fused_kernel(self, op: Op) -> bool:
        """Whether the device runs an op whole, though it could expand. `reference` expands, which checks that code."""
        return self._device != "reference" and self._device in op.kernels

    def restart(self) -> None:
        """Forget the nodes, for a pass that adds them again."""
        self.nodes, self.inputs, self.effects, self._merged = [], [], [], {}

    def held(self, given: Constant | Array) -> Value:
        """Return the value of a constant, or of an array that nobody will change."""
        constant = given if isinstance(given, Constant) else self.pool.wrap(given)
        if constant not in self._merged:
            type_ = TensorType(constant.dtype, constant.shape)
            if type_.can_track_values:
                type_ = TensorType.of(constant.array(), with_values=True)
            self._merged[constant] = self.append(find_op("constant"), self._label, (), {"array": constant}, [type_])
        return self._merged[constant][0]

    def add(
        self,
        op: Op,
        inputs: Sequence[Value | None],
        attrs: Mapping[str, Any],
        name: str | None = None,
        control: Sequence[Node] = (),
    ) -> tuple[Value, ...]:
        if op.name == "constant":
            return (self.held(attrs["array"]),)
        attrs = {key: _settled(value) for key, value in attrs.items()}
        late = {key: value for key, value in attrs.items() if isinstance(value, Value)}
        types = [None if value is None else value.type for value in inputs]
        inferred = infer(op, types, {**attrs, **{key: value.type for key, value in late.items()}}, self._label)
        if op.expand and not late and all(type_ is None or is_ready(type_) for type_ in types):
            every = [type_ for type_ in (*types, *inferred.types) if type_ is not None]
            fits_arena = all(type_.is_concrete and type_.dtype != STRING for type_ in every)
            if not (fits_arena and self.has_fused_kernel(op)):
                return self._expanded(op, inputs, inferred.attrs, inferred.types)
        if op.name in _CHANGE_ONLY_TYPE and self.options.optimize and inputs[0] is not None:
            (result,) = inferred.types
            if result.is_concrete and (result.dtype, result.shape) == (inputs[0].dtype, inputs[0].shape):
                return (inputs[0],)
        return self.emit(op, inputs, {**inferred.attrs, **late}, inferred.types)

    def emit(
        self, op: Op, inputs: Sequence[Value | None], attrs: Mapping[str, Any], types: Sequence[TensorType]
    ) -> tuple[Value, ...]:
        """Add a node whose types are known, unless its results are constant or another node has them."""
        for type_ in types:
            refuse_if_too_large(op, self._label, type_, self.options.limits)
        if op.effect or op.structural or not self.options.optimize:
            outputs = self.append(op, self._label, inputs, attrs, types)
            self.effects += [outputs[0].node] * outputs[0].node.has_effect
            return outputs
        key = (op, *inputs, *attrs.items())
        if key not in self._merged:
            folded = self._folded(op, inputs, attrs, types)
            self._merged[key] = folded or self.append(op, self._label, inputs, attrs, types)
        return self._merged[key]

    def _expanded(
        self, op: Op, inputs: Sequence[Value | None], attrs: Mapping[str, Any], types: Sequence[TensorType]
    ) -> tuple[Value, ...]:
        for type_ in types:
            refuse_if_too_large(op, self._label, type_, self.options.limits)
        returned = dispatch.expansion(op)(*inputs, **attrs)
        results = tuple(returned) if isinstance(returned, tuple | list) else (returned,)
        got = [result.type.without_values() for result in results]
        if len(got) != len(types) or any(
            a.is_concrete and b.is_concrete and a != b.without_values() for a, b in zip(got, types, strict=True)
        ):
            listed = [", ".join(map(str, each)) for each in (got, types)]
            raise Error(f"{node_title(op.name, self._label)}: it expands to {listed[0]}, but declares {listed[1]}")
        return results

    def _folded(
        self, op: Op, inputs: Sequence[Value | None], attrs: Mapping[str, Any], types: Sequence[TensorType]
    ) -> tuple[Value, ...] | None:
        constants = [constant_of(value) for value in inputs]
        operands = [constant for constant in constants if constant is not None]
        if len(operands) != len(inputs) - inputs.count(None) or "reference" not in op.kernels:
            return None
        is_late = any(isinstance(value, Value) for value in attrs.values())
        if is_late or not all(type_.is_concrete and type_.dtype != STRING for type_ in types):
            return None
        growth = max(math.prod(type_.dims) for type_ in types) - max((operand.size for operand in operands), default=0)
        if growth > _FREE_GROWTH:
            if growth > self._growth_left:
                return None
            self._growth_left -= growth
        name = self._label

        def fold(place: int, type_: TensorType) -> Value:
            def compute() -> Array:
                arrays = [None if constant is None else constant.array() for constant in constants]
                return np.asarray(call_kernel(dispatch.kernel(op, "reference"), op, name, arrays, attrs, types)[place])

            assert type_.dtype is not None
            recipe = (op, place, tuple(constant is None for constant in constants), *attrs.items())
            return self.held(self.pool.derive(recipe, operands, type_.dtype, type_.dims, compute))

        return tuple(fold(*pair) for pair in enumerate(types))


def _settled(attr: Any) -> Any:
    """Return the numbers that a Value gives to an attribute, if they are known by now."""
    if not isinstance(attr, Value):
        return attr
    if (constant := constant_of(attr)) is not None:
        return constant.array()
    if attr.type.values is not None and all(isinstance(value, int) for value in attr.type.values):
        return np.array(attr.type.values, dtype=object).reshape(attr.type.dims)
    return attr
