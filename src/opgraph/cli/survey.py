"""What `opgraph inspect` finds out about a graph."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from opgraph.cli.flops import node_flops
from opgraph.cli.terminal import counted
from opgraph.drawing.text import short_name, shown_sizes
from opgraph.dtypes import FLOATS, name_of
from opgraph.graph.graph import Graph
from opgraph.graph.roles import own_updates
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value
from opgraph.shape_inference.sizes import Size, as_symbol, maximum, substitute, total


def survey(graph: Graph, outputs: Sequence[Value]) -> dict[str, Any]:
    updates = own_updates(graph)
    ends = [*outputs, *updates.values()]
    needed = needed_nodes(ends)
    every, live = list(with_inner(graph.nodes)), _live(needed, [value.node for value in ends])
    idle = {value.node for value in graph.parameters}.difference(needed)  # such as an optimiser's state
    arrays = (node.attrs["array"] for node in every if _holds_weights(node) and node not in idle)
    weights = {id(array): array for array in arrays}
    inputs = [node.outputs[0] for node in needed if node.op.name in ("input", "with_default")]
    return {
        "inputs": [_tensor(value) | {"optional": value.node.op.name != "input"} for value in inputs],
        "outputs": list(map(_tensor, outputs)),
        "ops": dict(Counter(node.op.name for node in every).most_common()),
        "parameters": sum(array.size for array in weights.values()),
        "parameter_bytes": sum(array.nbytes for array in weights.values()),
        "written": list(map(short_name, updates)),
        "flops": _flops_for_one(needed, inputs),
        "unsupported": _unsupported(every, {*needed, *live}),
        "warnings": _warnings({node: live[node] for node in every if node in live}),
    }


def _tensor(value: Value) -> dict[str, Any]:
    dtype = None if value.dtype is None else name_of(value.dtype)
    return {"name": value.name, "dtype": dtype, "shape": shown_sizes(value.type)}


def with_inner(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        for subgraph in node.subgraphs:
            yield from with_inner([inner for inner in subgraph.nodes if inner.op.name != "input"])


def _live(nodes: Sequence[Node], ends: Sequence[Node], when: str = "") -> dict[Node, str]:
    """Return the nodes whose work can reach `ends`, each with the words for the fed switch that decides it, if any."""
    live = dict.fromkeys(ends, when)
    inner: dict[Node, str] = {}

    def reach(node: Node, condition: str) -> None:
        live[node] = condition if live.get(node, condition) == condition else when

    for node in reversed(nodes):
        if node not in live:
            continue
        is_cond = node.op.name == "cond"
        for source in (*(value.node for value in node.operands[: 1 if is_cond else None]), *node.control):
            reach(source, live[node])
        for subgraph, own in _reachable_subgraphs(node):
            results = [*(value.node for value in subgraph.outputs), *subgraph.effects]
            inner |= _live(subgraph.running_nodes(), results, live[node] or own)
            for outer, standing_in in subgraph.captures.items():
                if is_cond and standing_in.node in inner:
                    reach(outer.node, inner[standing_in.node])
    return live | inner


def _reachable_subgraphs(node: Node) -> list[tuple[Graph, str]]:
    if node.op.name != "cond":
        return [(subgraph, "") for subgraph in node.subgraphs]
    switch, branches = _origin(node.input(0)), dict(zip((True, False), node.subgraphs, strict=True))
    if switch.node.op.name == "constant":
        return [(branches[bool(switch.node.attrs["array"].all())], "")]
    is_fed = switch.node.op.name in ("input", "with_default") and switch.graph.parent is None
    return [
        (graph, f" when {short_name(switch)} is {str(side).lower()}" if is_fed else "")
        for side, graph in branches.items()
    ]


def _origin(value: Value) -> Value:
    """Look through the nodes that pass a lone value on."""
    while True:
        if value.node.op.name in ("identity", "squeeze", "reshape", "cast"):
            value = value.node.input(0)
        elif outer := [outer for outer, inner in value.graph.captures.items() if inner is value]:
            value = outer[0]
        else:
            return value


def _holds_weights(node: Node) -> bool:
    """Scalars and wide integers are settings and shapes. Narrow integers are quantised weights."""
    if node.op.name != "constant":
        return node.op.name == "parameter"
    array = node.attrs["array"]
    return bool(array.ndim and (array.dtype in FLOATS or (array.dtype.kind in "iu" and array.itemsize <= 2)))


def _flops_for_one(nodes: Sequence[Node], inputs: Sequence[Value]) -> int | None:
    batches = {symbol.name: 1 for value in inputs if value.shape and (symbol := as_symbol(value.shape[0]))}
    flops = _flops(nodes, batches)
    return flops if isinstance(flops, int) else None


def _flops(nodes: Sequence[Node], sizes: dict[str, int]) -> Size | None:
    counts = []
    for node in nodes:
        own = node_flops(node)
        inner = [_flops(subgraph.running_nodes(), sizes) for subgraph, _ in _reachable_subgraphs(node)]
        known = [count for count in inner if count is not None]
        if own is None or known != inner or (node.op.name == "while_loop" and total(known) != 0):
            return None
        counts.append(substitute(own, sizes) + maximum(0, *known))
    return total(counts)


def _unsupported(nodes: Sequence[Node], live: set[Node]) -> list[dict[str, Any]]:
    kinds: dict[tuple[str, bool], list[Node]] = {}
    for node in nodes:
        if node.op.name == "untranslated":
            kinds.setdefault((node.attrs["source_op"], node in live), []).append(node)
    return [
        {"op": op, "needed": is_live, "reason": same[0].attrs["reason"], "nodes": [node.name for node in same]}
        for (op, is_live), same in sorted(kinds.items(), key=lambda kind: not kind[0][1])
    ]


def _warnings(live: dict[Node, str]) -> list[str]:
    found: dict[tuple[str, str, str], list[Node]] = {}
    for node, condition in live.items():
        if normalises_by_batch(node):
            kind = "Batch norm is in training mode", "so a result depends on the rest of its batch"
        elif node.op.name == "random_uniform":
            kind = "Random ops are live", "so two runs may differ, unless it is dropout that keeps everything"
        else:
            continue
        found.setdefault((*kind, condition), []).append(node)
    return [
        f'{what}{condition}, {effect} ({counted(len(nodes), "node")}, from "{nodes[0].name}")'
        for (what, effect, condition), nodes in found.items()
    ]


def normalises_by_batch(node: Node) -> bool:
    if node.op.name == "reduce_mean":  # written out, it is a variance over every axis but the channels
        squares, axes = node.input(0), node.attrs["axis"]
        axes = axes.type.values if isinstance(axes, Value) else axes
        is_variance = squares.node.op.name == "square" and squares.node.input(0).node.op.name == "subtract"
        return bool(is_variance and axes and 0 in axes and len(axes) + 1 == len(squares.shape or (*axes, 1)))
    if node.op.name in ("fused_batch_norm", "cudnn_batch_norm"):
        return bool(node.attrs["is_training"])
    return node.op.name in ("normalize_batch", "batch_norm") or (
        node.op.name == "SpatialBN" and not node.attrs["is_test"]
    )
