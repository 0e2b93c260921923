"""The graph that a plan is made from. It expands, folds and merges nodes as they are added."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from opgraph.dtypes import BYTES, INT64, STRING, Array
from opgraph.errors import Error
from opgraph.graph.graph import Graph
from opgraph.graph.value import Node, Value
from opgraph.kernels.constants import Constant, ConstantPool, Origin
from opgraph.kernels.tasks import NativeKernel
from opgraph.options import Limits, Options
from opgraph.passes.conditions import Conditions
from opgraph.registry import dispatch
from opgraph.registry.calls import call_kernel
from opgraph.registry.inference import Inferred, infer, node_title
from opgraph.registry.schema import Op
from opgraph.registry.table import find_op
from opgraph.shape_inference.plan_symbols import has_plan_symbols, is_known, is_sized
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import NotKnownYet, refereed_by

_FREE_GROWTH = 64  # elements by which any folded result may outgrow its largest operand
_GROWTH_BUDGET = 1 << 22  # elements by which all the others together may


def constant_of(value: Value | None) -> Constant | None:
    """Return the constant behind a value of a PlanGraph, if there is one."""
    return value.node.attrs["array"] if value is not None and value.node.op.name == "constant" else None


def is_sizes(value: Value) -> bool:
    """Whether a value of a PlanGraph holds only sizes, which its type spells and the plan's numbers tell."""
    return value.node.op.name == "input" and value.type.values is not None


def is_ready(type_: TensorType) -> bool:
    """Whether enough is known of an operand to choose kernels for the node that reads it."""
    return type_.is_list or is_sized(type_)


def refuse_if_too_large(op: Op, name: str, type_: TensorType, limits: Limits) -> None:
    limit = limits.tensor_bytes
    if type_.dtype is not None and type_.is_concrete and math.prod(type_.dims) * type_.dtype.itemsize > limit:
        advice = "Pass limits=opgraph.Limits(tensor_bytes=...) to allow more"
        raise Error(f"{node_title(op.name, name)}: {type_} exceeds the limit of {limit:,} bytes. {advice}")


class PlanGraph(Graph):
    """With `conditions`, its sizes may hold the plan's symbols. `add` raises NotKnownYet for a node that needs more."""

    def __init__(
        self, pool: ConstantPool, options: Options, device: str = "reference", conditions: Conditions | None = None
    ) -> None:
        super().__init__()
        self.pool, self.options, self._device, self.conditions = pool, options, device, conditions
        self._merged: dict[Hashable, tuple[Value, ...]] = {}
        self._growth_left = _GROWTH_BUDGET
        self.warnings: list[str] = []

    def sibling(self) -> PlanGraph:
        """Return an empty graph of the same plan, for a branch or a loop's body."""
        graph = PlanGraph(self.pool, self.options, self._device, self.conditions)
        graph.warnings = self.warnings
        return graph

    def warn(self, op: str, message: str) -> None:
        """Keep it for every run of the plan, since a plan is made only once."""
        self.warnings.append(f"{node_title(op, self._label)}: {message}")

    def has_fused_kernel(self, op: Op) -> bool:
        """Whether the device runs an op whole, though it could expand. `reference` expands, which checks that code."""
        return self._device != "reference" and self._device in op.kernels

    def _kernel_takes(self, op: Op, inputs: Sequence[Value | None]) -> bool:
        kernel = dispatch.kernel(op, self._device) if op.file is None else None
        given = {op.input_port(place).tag for place, value in enumerate(inputs) if value is not None}
        return not isinstance(kernel, NativeKernel) or given.isdisjoint(kernel.lacks)

    def restart(self) -> None:
        """Forget all nodes but the inputs, for a pass that takes them back one by one."""
        self.nodes, self.effects, self._merged = [], [], {}
        for value in self.inputs:
            self._enter(value.node)

    def take_back(self, node: Node) -> tuple[Value, ...]:
        """Add a node that `restart` forgot, as `emit` would add its copy, and return what stands for its results."""
        self._label = node.name
        if (constant := constant_of(node.outputs[0])) is not None:
            key: Hashable = constant
        elif is_sizes(node.outputs[0]):
            key = node.outputs[0].type
        elif node.op.effect or node.op.structural:
            return self._enter(node)
        else:
            key = (node.op, *node.inputs, *node.attrs.items())
        if (results := self._merged.get(key)) is None:
            folded = self._folded(node.op, node.inputs, node.attrs, [value.type for value in node.outputs])
            results = self._merged[key] = folded or self._enter(node)
        return results

    def _enter(self, node: Node) -> tuple[Value, ...]:
        node.position = len(self.nodes)
        self.nodes.append(node)
        if node.has_effect:
            self.effects.append(node)
        return node.outputs

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Leave no effect, warning or condition behind if the block raises. Its nodes stay, but nothing reads them."""
        lists: list[list[Any]] = [self.effects, self.warnings]
        dicts: list[dict[Any, Any]] = [self.conditions.guards, self.conditions.calls] if self.conditions else []
        lengths = [len(each) for each in (*lists, *dicts)]
        try:
            yield
        except Exception:
            for each, length in zip(lists, lengths, strict=False):
                del each[length:]
            for entries, length in zip(dicts, lengths[len(lists) :], strict=True):
                while len(entries) > length:
                    entries.popitem()
            raise

    @contextmanager
    def apart(self) -> Iterator[None]:
        """Keep later nodes from merging with those of the block, which may not run."""
        known = len(self._merged)
        try:
            yield
        finally:
            while len(self._merged) > known:
                self._merged.popitem()

    def new_input(self, type_: TensorType) -> Value:
        return self.append(find_op("input"), self._label, (), {}, [type_])[0]

    def as_constant(self, given: Constant | Array) -> Value:
        """Return the value of a constant, or of an array that nobody will change."""
        constant = given if isinstance(given, Constant) else self.pool.wrap(given)
        if constant not in self._merged:
            type_ = TensorType(constant.dtype, constant.shape)
            if type_.can_track_values:
                type_ = TensorType.of(constant.array(), with_values=True)
            self._merged[constant] = self.append(find_op("constant"), self._label, (), {"array": constant}, [type_])
        return self._merged[constant][0]

    def as_sizes(self, type_: TensorType) -> Value:
        """Return the value that holds a type's `values`."""
        if not has_plan_symbols(type_.values):
            return self.as_constant(np.array(type_.values, type_.dtype).reshape(type_.dims))
        if type_ not in self._merged:
            self._merged[type_] = (self.new_input(type_),)
        return self._merged[type_][0]

    def size_value(self, given: Any, near: Sequence[Value] = ()) -> Value:
        sizes = None if _holds_value(given) else np.array(given, object)
        if sizes is None or not is_known(tuple(sizes.flat)):
            return super().size_value(given, near)
        return self.as_sizes(TensorType(INT64, sizes.shape, tuple(sizes.flat)))

    def add(
        self,
        op: Op,
        inputs: Sequence[Value | None],
        attrs: Mapping[str, Any],
        name: str | None = None,
        control: Sequence[Node] = (),
    ) -> tuple[Value, ...]:
        if op.name == "constant":
            return (self.as_constant(attrs["array"]),)
        if self.conditions is None:
            return self._add(op, inputs, attrs)
        with refereed_by(None):  # The caller may be an expansion, whose comparisons become guards.
            return self._add(op, inputs, attrs)

    def _add(self, op: Op, inputs: Sequence[Value | None], attrs: Mapping[str, Any]) -> tuple[Value, ...]:
        attrs = {key: settled(value) for key, value in attrs.items()}
        late = {key: value for key, value in attrs.items() if isinstance(value, Value)}
        types = [None if value is None else value.type for value in inputs]
        given = [type_ for type_ in types if type_ is not None]
        conditions = self.conditions if self.conditions and _mentions_plan_symbols(given, attrs) else None
        if conditions is None:
            inferred = infer(op, types, {**attrs, **{key: value.type for key, value in late.items()}}, self._label)
        elif late or not all(map(is_sized, given)):
            raise NotKnownYet
        else:
            inferred = conditions.infer(op, types, attrs, self._label)
            if self.options.optimize and all(
                type_.values is not None and is_known(type_.values) for type_ in inferred.types
            ):
                return tuple(map(self.as_sizes, inferred.types))
        if op.expand and not late and all(map(is_ready, given)):
            fits_arena = all(is_sized(type_) and type_.dtype != STRING for type_ in (*given, *inferred.types))
            if not (fits_arena and self.has_fused_kernel(op) and self._kernel_takes(op, inputs)):
                return self._expanded(op, inputs, inferred, conditions)
        if conditions and not all(map(is_sized, inferred.types)):
            raise NotKnownYet
        if op.has("changes_type_only") and self.options.optimize and not late and inputs[0] is not None:
            (result,), steps = inferred.types, inferred.attrs.get("step", ())
            is_same = is_sized(result) and (result.dtype, result.shape) == (inputs[0].dtype, inputs[0].shape)
            if is_same and all((step > 0) is True for step in steps):
                return (inputs[0],)
        return self.emit(op, inputs, {**inferred.attrs, **late}, inferred.types)

    def emit(
        self, op: Op, inputs: Sequence[Value | None], attrs: Mapping[str, Any], types: Sequence[TensorType]
    ) -> tuple[Value, ...]:
        """Add a node whose types are known, unless its results are constant or another node has them."""
        if op.effect or op.structural or not self.options.optimize:
            self._refuse_if_too_large(op, types)
            outputs = self.append(op, self._label, inputs, attrs, types)
            if outputs[0].node.has_effect:
                self.effects.append(outputs[0].node)
            return outputs
        key = (op, *inputs, *attrs.items())
        if (results := self._merged.get(key)) is None:
            self._refuse_if_too_large(op, types)
            folded = self._folded(op, inputs, attrs, types)
            results = self._merged[key] = folded or self.append(op, self._label, inputs, attrs, types)
        return results

    def _refuse_if_too_large(self, op: Op, types: Sequence[TensorType]) -> None:
        for type_ in types:
            if self.conditions and is_sized(type_) and not type_.is_concrete:
                self.conditions.limit(type_, self.options.limits.tensor_bytes)
            else:
                refuse_if_too_large(op, self._label, type_, self.options.limits)

    def _expanded(
        self, op: Op, inputs: Sequence[Value | None], inferred: Inferred, conditions: Conditions | None
    ) -> tuple[Value, ...]:
        if conditions and op.file is not None:
            raise NotKnownYet  # A user's expansion is promised numbers.
        types = inferred.types
        self._refuse_if_too_large(op, types)
        with conditions.guarding() if conditions else nullcontext():
            returned = dispatch.expansion(op)(*inputs, **inferred.attrs)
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
        if "reference" not in op.kernels or any(value is not None and not constant_of(value) for value in inputs):
            return None
        constants = [constant_of(value) for value in inputs]
        operands = [constant for constant in constants if constant is not None]
        is_late = any(isinstance(value, Value) for value in attrs.values()) or has_plan_symbols(tuple(attrs.values()))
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
            result = self.pool.derive(recipe, operands, type_.dtype, type_.dims, compute)
            if result.origin is None and any(operand.dtype in BYTES or operand.origin for operand in operands):
                result.origin = Origin(op.name, operands, attrs)
            return self.as_constant(result)

        return tuple(fold(*pair) for pair in enumerate(types))


def settled(attr: Any) -> Any:
    """Return the sizes that a Value gives to an attribute, if they are known by now, and any sequence as a tuple."""
    if isinstance(attr, Value):
        if (constant := constant_of(attr)) is not None:
            attr = constant.array()
        elif attr.type.values is not None and is_known(attr.type.values):
            attr = np.array(attr.type.values, dtype=object).reshape(attr.type.dims)
        else:
            return attr
        return settled(attr.tolist())
    if isinstance(attr, np.ndarray) and attr.dtype.kind in "iu":
        return settled(attr.tolist())
    return tuple(map(settled, attr)) if type(attr) in (list, tuple) else attr


def _mentions_plan_symbols(types: Sequence[TensorType], attrs: Mapping[str, Any]) -> bool:
    return has_plan_symbols((*(part for type_ in types for part in (type_.shape, type_.values)), *attrs.values()))


def _holds_value(given: Any) -> bool:
    return any(map(_holds_value, given)) if isinstance(given, tuple | list) else isinstance(given, Value)
