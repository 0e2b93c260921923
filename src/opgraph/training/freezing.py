"""From constants to parameters and back. Both directions give a new graph with the same tensor names."""

import itertools
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opgraph.dtypes import FLOATS
from opgraph.errors import Error
from opgraph.gradients.parts import unaliased
from opgraph.graph.copying import GraphCopier, Inputs, Source, copy_graph
from opgraph.graph.graph import Graph
from opgraph.graph.keys import Key, Keys, as_keys, find_value
from opgraph.graph.literals import as_array
from opgraph.graph.roles import find_outputs
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value
from opgraph.registry.table import find_op
from opgraph.runtime.state import State


def unfreeze(graph: Graph, constants: Keys, *, trainable: bool = True) -> Graph:
    """Return a copy of the graph in which the chosen constants are parameters.

    constants: Values, names, or patterns such as "logits/*". A pattern takes only float constants that have an axis,
        which leaves out shapes, epsilons and the like. Those inside branches and loops count too.
    trainable: False makes state that optimisers leave alone, as for running statistics.
    """
    _check_graph(graph, "unfreeze")
    weights = _weights(graph)
    nodes = [node for key in as_keys(constants, "constants") for node in _chosen(graph, weights, key)]
    if not nodes:
        raise Error("unfreeze needs at least one constant")
    for node in nodes:
        if reader := node.graph.pinned.get(node.outputs[0]):
            raise Error(f'{node.outputs[0].name} cannot be a parameter: its value is built into the node "{reader}"')
    result = _Unfreezer({node: weights.get(node, node.name) for node in nodes}, trainable).copy(graph)
    # Once they are set, a loss or an optimiser that is added later does not become an output.
    result.outputs = [value.name for value in graph.outputs]
    return result


def freeze(graph: Graph, state: Mapping[str, ArrayLike], outputs: Keys | None = None) -> Graph:
    """Return a copy of the graph in which each parameter is a constant, with its value in `state`.

    state: a session's `state`, or any mapping from the parameters' names to arrays.
    outputs: by default the graph's own. The copy holds only what they need, so losses and optimisers are left behind.
    """
    _check_graph(graph, "freeze")
    if not isinstance(state, Mapping):
        raise Error(f"freeze needs a session's state or a mapping from names to arrays, not a {type(state).__name__}")
    if isinstance(state, State) and state.graph is not graph:
        raise Error(
            "the state is that of another graph. Freeze the graph that the session ran, as unfreeze returned it"
        )
    kept = graph.outputs if outputs is None else find_outputs(graph, outputs)
    state = state.snapshot() if isinstance(state, State) else state
    sources = {node: _frozen(node.outputs[0], state) for node in needed_nodes(kept) if node.op.name == "parameter"}
    return copy_graph(graph, sources, kept)


def _check_graph(graph: Graph, function: str) -> None:
    if not isinstance(graph, Graph):
        raise Error(f"{function} needs a Graph, such as opgraph.load returns, not {graph!r}")


class _Unfreezer(GraphCopier):
    """A state holds only the parameters of the outermost graph, so a branch or loop reads its own from there."""

    def __init__(self, names: Mapping[Node, str], trainable: bool) -> None:
        super().__init__()
        self._names, self._trainable = names, trainable
        self._lifted: dict[tuple[str, int], Value] = {}  # an importer may put one array in several subgraphs

    def emit(self, target: Graph, node: Node, inputs: Inputs, attrs: dict[str, Any]) -> Sequence[Value]:
        if node not in self._names:
            return super().emit(target, node, inputs, attrs)
        op, attrs, name = find_op("parameter"), attrs | {"trainable": self._trainable}, self._names[node]
        *_, outermost = target._enclosing()
        if target is outermost:
            return target.append(op, node.name, (), attrs, [node.outputs[0].type])
        if (key := (name, id(attrs["array"]))) not in self._lifted:
            names = itertools.chain([name], (f"{name}_{count}" for count in itertools.count(1)))
            (self._lifted[key],) = outermost.add(op, (), attrs, next(each for each in names if each not in outermost))
        return [target.local(self._lifted[key])]


def _weights(graph: Graph) -> dict[Node, str]:
    """Return the float constants, inside branches and loops too, and what a user calls each."""
    names: dict[Node, str] = {}
    for node in graph.nodes:
        for subgraph in node.subgraphs:
            names |= _weights(subgraph)
        if _holds_floats(node):
            # A name with "#" is that of a helper which stands in for part of an imported node.
            name = node.name if graph.parent is not None and node.source_op else node.outputs[0].name
            if "#" not in name:
                names[node] = name.removesuffix(":0")
    return names


def _chosen(graph: Graph, weights: Mapping[Node, str], key: Key) -> list[Node]:
    if isinstance(key, str) and key not in graph:
        if inner := [node for node, name in weights.items() if name == key.removesuffix(":0")]:
            return inner
        if set(key) & set("*?["):
            return _matching(weights, key)
    return [_constant_behind(find_value(graph, key))]


def _matching(weights: Mapping[Node, str], pattern: str) -> list[Node]:
    names = {node: name for node, name in weights.items() if node.outputs[0].shape}
    if matches := [node for node, name in names.items() if fnmatchcase(name, pattern.removesuffix(":0"))]:
        return matches
    last = ", ".join(list(names.values())[-6:]) or "none"
    raise Error(f"{pattern!r} matches no float constant that has an axis. The graph's last ones are: {last}")


def _constant_behind(value: Value) -> Node:
    node = unaliased(value).node  # TensorFlow leaves an identity behind for each read of a variable
    if not _holds_floats(node):
        raise Error(f"only a float constant can be a parameter, and {value.name} is {value.type} from {node.op.name}")
    return node


def _holds_floats(node: Node) -> bool:
    return node.op.name == "constant" and node.outputs[0].dtype in FLOATS


def _frozen(parameter: Value, state: Mapping[str, ArrayLike]) -> Source:
    name = parameter.name.removesuffix(":0")
    key = next((key for key in (name, parameter.name) if key in state), None)
    if key is None:
        raise Error(f"the state has no value for the parameter {name!r}")
    array = np.array(as_array(state[key], parameter.dtype), order="C")
    if (array.dtype, array.shape) != (parameter.dtype, parameter.shape):
        raise Error(f"{name} is {parameter.type}, but the state holds {array.dtype}{list(array.shape)}")
    array.flags.writeable = False
    return "constant", {"array": array}
