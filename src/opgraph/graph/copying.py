"""The one way to copy nodes, and whole graphs with their subgraphs and names."""

import copy
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from opgraph.graph.control_flow import share_captures, widened
from opgraph.graph.graph import Graph
from opgraph.graph.roles import needed_with_updates
from opgraph.graph.value import Node, Value
from opgraph.registry.inference import infer
from opgraph.registry.table import find_op
from opgraph.shape_inference.tensor_type import TensorType

Inputs: TypeAlias = list[Value | None]
# Adds what a node becomes to a graph, given its inputs and attributes as that graph has them, and returns the results.
Emit: TypeAlias = Callable[[Graph, Node, Inputs, dict[str, Any]], Sequence[Value]]
Source: TypeAlias = tuple[str, Mapping[str, Any]]  # an op without inputs, such as "constant", and its attributes


def clone(
    target: Graph, node: Node, inputs: Inputs, attrs: dict[str, Any], types: Sequence[TensorType] | None = None
) -> Sequence[Value]:
    """Add a node like this one, unchecked. Its results have the given types, or else those of the original."""
    results = target.append(node.op, node.name, inputs, attrs, types or [value.type for value in node.outputs])
    target.nodes[-1].source_op = node.source_op
    return results


def copy_nodes(nodes: Iterable[Node], target: Graph, copies: dict[Value, Value], emit: Emit = clone) -> None:
    """Emit the nodes in order, and record in `copies` what stands for each result that it does not hold yet.

    `copies` must hold whatever the nodes read from elsewhere. All that is emitted for a node gets that node's name.
    """
    label = target._label
    try:
        for node in nodes:
            target._label = node.name
            inputs = [None if value is None else copies[value] for value in node.inputs]
            attrs = {key: copies[value] if isinstance(value, Value) else value for key, value in node.attrs.items()}
            for old, new in zip(node.outputs, emit(target, node, inputs, attrs), strict=True):
                copies.setdefault(old, new)
    finally:
        target._label = label


def copy_graph(
    graph: Graph, sources: Mapping[Node, Source] | None = None, outputs: Sequence[Value] | None = None
) -> Graph:
    """Return a graph with the same tensor names and types.

    sources: what takes the place of some nodes.
    outputs: if given, they are the copy's outputs, and it holds only the nodes that they need.
    """
    return _SourceReplacer(sources or {}).copy(graph, outputs, sources or ())


class GraphCopier:
    """Copies a graph with its subgraphs, tensor names and control edges. Arrays are shared, as nothing changes them.

    A subclass decides what a node becomes by overriding `emit`. Where that changes a type, the readers are inferred
    again, and so checked again.
    """

    def __init__(self) -> None:
        self.copies: dict[Value, Value] = {}
        self._effects: dict[Node, list[Node]] = {}  # what a control edge to an original node now waits for

    def copy(self, graph: Graph, outputs: Sequence[Value] | None = None, frozen: Collection[Node] = ()) -> Graph:
        """Return the copy. With `outputs`, those are its outputs, and it holds only the nodes that they need."""
        target = Graph()
        self._fill(target, graph, graph.nodes if outputs is None else needed_with_updates(graph, outputs, frozen))
        declared = (self.copies.get(value) for value in graph.inputs)
        kept = [value for value in declared if value is not None and value.node.op.name in ("input", "with_default")]
        target.inputs = list(dict.fromkeys([*kept, *target.inputs]))
        wanted = [self.copies[value] for value in (graph.outputs if outputs is None else outputs)]
        # By default they are the values that nothing reads, and a replacement may have left more of those.
        if outputs is not None or graph._outputs is not None or target.outputs != wanted:
            target.outputs = wanted
        return target

    def emit(self, target: Graph, node: Node, inputs: Inputs, attrs: dict[str, Any]) -> Sequence[Value]:
        """Keep the node."""
        is_changed = any(self.copies[value].type != value.type for value in node.operands)
        if node.subgraphs:
            inputs, attrs = self._with_subgraphs(target, node, inputs, attrs)
            is_changed = is_changed or any(map(self._changes_outputs, node.subgraphs))
        if not is_changed:
            return clone(target, node, inputs, attrs)
        late = {key: value for key, value in attrs.items() if isinstance(value, Value)}
        types = [None if value is None else value.type for value in inputs]
        inferred = infer(node.op, types, attrs | {key: value.type for key, value in late.items()}, node.name)
        return clone(target, node, inputs, {**inferred.attrs, **late}, inferred.types)

    def _fill(self, target: Graph, graph: Graph, nodes: Sequence[Node]) -> None:
        target.hidden, target._name_counts = graph.hidden, copy.copy(graph._name_counts)
        target._values |= graph._values  # held, so that no new node takes the name of one that is yet to come
        copy_nodes(nodes, target, self.copies, self._emit_named)
        for name, value in graph._values.items():
            if value in self.copies:
                target._values[name] = self.copies[value]
            else:
                del target._values[name]
        if graph.parent is not None:
            always = set(graph.effects)
            for node in nodes:  # an effect that takes the place of a pure node runs whenever its subgraph does
                added = (each for each in self._effects[node] if each.has_effect and not node.has_effect)
                target.effects += self._effects[node] if node in always else added
        target.pinned = {self.copies[value]: reader for value, reader in graph.pinned.items() if value in self.copies}

    def _emit_named(self, target: Graph, node: Node, inputs: Inputs, attrs: dict[str, Any]) -> Sequence[Value]:
        for old in node.outputs:
            target._values.pop(old.name, None)
            self.copies.pop(old, None)  # a loop's body may be copied again
        first = len(target.nodes)
        results = list(self.emit(target, node, inputs, attrs))
        control = tuple(effect for awaited in node.control for effect in self._effects[awaited])
        named: set[Value] = set()
        for place, (old, new) in enumerate(zip(node.outputs, results, strict=True)):
            if new.node.position < first or new in named:  # it has a name already
                if new.type.is_list:
                    continue  # no one can feed or fetch it
                (new,) = target.append(find_op("identity"), node.name, [new], {}, [new.type])
                results[place] = new
            target._values.pop(new.name, None)
            new.name, target._values[old.name] = old.name, new
            new.node.control = control
            named.add(new)
        added = target.nodes[first:]
        self._effects[node] = [each for each in added if each.op is node.op or each.has_effect or each.control]
        return results

    def _with_subgraphs(
        self, target: Graph, node: Node, inputs: Inputs, attrs: dict[str, Any]
    ) -> tuple[Inputs, dict[str, Any]]:
        """Return the inputs and attributes of a cond or a loop, with copies of its subgraphs."""
        own = len(node.outputs) if "body" in attrs else 1  # the initial values, or the predicate
        operands = [value for value in inputs if value is not None]
        subgraphs, types = {}, list[TensorType]()
        if "body" in attrs:
            subgraphs["body"] = self._loop_body(target, node, operands[:own], operands[own:])
            types = [value.type for value in subgraphs["body"].inputs[:own]]
        for key, subgraph in attrs.items():
            if isinstance(subgraph, Graph) and key not in subgraphs:
                subgraphs[key] = self._subgraph(target, subgraph, types, operands[own:])
        return [*operands[:own], *share_captures(*subgraphs.values())], attrs | subgraphs

    def _loop_body(self, parent: Graph, loop: Node, initial: Sequence[Value], captured: Sequence[Value]) -> Graph:
        """Copy the body until the types that it takes cover those that it returns."""
        old: Graph = loop.attrs["body"]
        declared = [value.type for value in old.inputs[: len(initial)]]
        starts = zip(declared, loop.operands, initial, strict=False)
        types = [taken if was.type == now.type else now.type.without_values() for taken, was, now in starts]
        while True:
            body = self._subgraph(parent, old, types, captured)
            if types == declared and not self._changes_outputs(old):
                return body
            wider = [widened(*three) for three in zip(initial, types, body.outputs, strict=True)]
            if wider == types:
                return body
            types = wider

    def _subgraph(self, parent: Graph, graph: Graph, types: Sequence[TensorType], captured: Sequence[Value]) -> Graph:
        with parent.subgraph() as target:
            target._values |= graph._values
            taken = [*map(target.typed_input, types), *map(target.local, captured)]
            self.copies.update(zip(graph.inputs, taken, strict=True))
            declared = {value.node for value in graph.inputs}
            self._fill(target, graph, [node for node in graph.nodes if node not in declared])
            target.outputs = [self.copies[value] for value in graph.outputs]
        return target

    def _changes_outputs(self, graph: Graph) -> bool:
        return any(self.copies[value].type != value.type for value in graph.outputs)


class _SourceReplacer(GraphCopier):
    def __init__(self, sources: Mapping[Node, Source]) -> None:
        super().__init__()
        self._sources = sources

    def emit(self, target: Graph, node: Node, inputs: Inputs, attrs: dict[str, Any]) -> Sequence[Value]:
        if node not in self._sources:
            return super().emit(target, node, inputs, attrs)
        op, given = self._sources[node]
        return target.append(find_op(op), node.name, (), given, [value.type for value in node.outputs])
