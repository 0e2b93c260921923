"""The exporter's one way into the optimiser, whose rules fold batch norms and recognise fused ops."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from opgraph.errors import Error
from opgraph.exporters.onnx.mapping import mapping_of
from opgraph.exporters.onnx.tensor import Operand, Tensor
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value
from opgraph.kernels.constants import ConstantPool
from opgraph.options import Options
from opgraph.passes.conditions import Conditions
from opgraph.passes.plan_graph import PlanGraph, is_sizes
from opgraph.passes.simplify import simplify
from opgraph.passes.specialize import Specializer
from opgraph.registry.inference import Inferred
from opgraph.registry.schema import Op
from opgraph.registry.table import find_op
from opgraph.shape_inference.plan_symbols import plan_symbol
from opgraph.shape_inference.sizes import Expression, Size, mapped, substitute, symbol, symbols_in
from opgraph.shape_inference.tensor_type import TensorType

# These have mappings, but the rules know them only by what they expand to.
_TAKEN_APART = frozenset(
    map(find_op, ("einsum", "expand_dims", "shape_of", "squeeze", "stop_gradient", "with_default"))
)


class Simplified(NamedTuple):
    nodes: Sequence[Node]
    given: Mapping[Value, Operand]
    outputs: Sequence[Value]


class _ExportedGraph(PlanGraph):
    """A plan's graph for a device whose kernels are the mappings."""

    def has_fused_kernel(self, op: Op) -> bool:
        return mapping_of(op) is not None and op not in _TAKEN_APART and op is not find_op("normalize")

    def _expanded(
        self, op: Op, inputs: Sequence[Value | None], inferred: Inferred, conditions: Conditions | None
    ) -> tuple[Value, ...]:
        if op is find_op("normalize") and (x := inputs[0]) is not None and not _is_layers_result(x):
            return self.emit(op, inputs, inferred.attrs, inferred.types)  # there is nothing to fold it into
        return super()._expanded(op, inputs, inferred, conditions)


def _is_layers_result(x: Value) -> bool:
    node = x.node.input(0).node if x.node.op is find_op("add") else x.node  # that of a bias
    return node.op.has("product")


class _LoopKeeper(Specializer):
    def _control_flow(self, node: Node, operands: list[Value]) -> Sequence[Value] | None:
        """Leave it all to the translator, which simplifies each body when it knows the operands."""
        return None


class Simplifier:
    """The rules need each free size to be a plan's symbol. Each keeps the one that it gets, for a whole export."""

    def __init__(self) -> None:
        self._pool = ConstantPool()
        self._plan_symbols: dict[str, Size] = {}
        self._own_symbols: dict[str, Size] = {}

    def simplified(self, nodes: Sequence[Node], given: Mapping[Value, Operand], outputs: Sequence[Value]) -> Simplified:
        """Return nodes that compute the same outputs. From a node whose sizes a run decides, they are as they were."""
        graph = _ExportedGraph(self._pool, Options(), conditions=Conditions(None))
        read = {*outputs, *(value for node in nodes for value in node.operands)}
        copies = {value: self._entered(graph, x) for value, x in given.items() if value in read}
        fed = [value for value, copy in copies.items() if copy.node.op.name == "input" and not is_sizes(copy)]
        graph.inputs = [copies[value] for value in fed]
        for node in nodes:
            if node.op.name == "parameter":
                with graph.labelled(node.name):
                    copies[node.outputs[0]] = graph.as_constant(node.attrs["array"])
        try:
            computed = [node for node in nodes if node.op.name != "parameter"]
            results = simplify(graph, _LoopKeeper(graph).copy(computed, copies, outputs), layout=None)
        except Error:  # Folding may fail in a branch that is never taken. A broken rule is reported as it is written.
            return Simplified(nodes, given, outputs)
        operands = {copy: given[value] for value, copy in zip(fed, graph.inputs, strict=True)}
        return Simplified(needed_nodes(results, operands, graph.effects), operands, results)

    def restored(self, sizes: Any) -> Any:
        """Put the exporter's own symbols back into a size, or into tuples of them."""
        return mapped(sizes, lambda size: substitute(size, self._own_symbols))

    def _entered(self, graph: PlanGraph, x: Operand) -> Value:
        if isinstance(x, Tensor) and x.array is not None:
            with graph.labelled(x.wire.name):
                return graph.as_constant(x.array)
        if not isinstance(x, Tensor):
            return graph.new_input(x.type.without_shape())
        values = x.type.values
        if values is not None and x.translator.sizes.knows(*values) and not any(s.signed for s in symbols_in(values)):
            return graph.as_sizes(TensorType(x.dtype, x.shape, mapped(values, self._planned)))
        return graph.new_input(TensorType(x.dtype, mapped(x.type.shape, self._planned)))

    def _planned(self, size: Expression) -> Size:
        for each in size.symbols:
            if each.name not in self._plan_symbols:
                self._plan_symbols[each.name] = planned = plan_symbol(len(self._plan_symbols))
                self._own_symbols[str(planned)] = symbol(each.name)
        return substitute(size, self._plan_symbols)
