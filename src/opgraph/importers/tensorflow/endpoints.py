"""Guesses a graph's outputs, which a GraphDef does not name."""

import re
from collections.abc import Sequence

from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.importers.tensorflow.source import SourceNode

_OPTIMISER = re.compile(r"(Resource)?(Sparse)?Apply.*")
_HOUSEKEEPING = re.compile(
    rf"{_OPTIMISER.pattern}|Assign.*|Save.*|Restore.*|MergeV2Checkpoints|.*Summary(V2)?|.*(IsInitializedOp|Initialized)"
    r"|Queue(Enqueue|Close|Size).*|MakeIterator|.*Dataset(V\d)?|IteratorToStringHandle|NoOp|Assert|PrintV2"
)
_TRAINING_SCOPE = re.compile(r"(.*/)?(gradients|gradient_tape|save)(_\d+)?/.*")


def likely_outputs(nodes: Sequence[SourceNode], graph: Graph) -> list[Value]:
    """Return the tensors that nothing reads, but for what is left of training, saving and control flow."""
    readers: dict[SourceNode, list[SourceNode]] = {node: [] for node in nodes}
    for node in nodes:
        for edge in node.inputs:
            readers[edge.node].append(node)
    housekeeping = {op for op in {node.op for node in nodes} if _HOUSEKEEPING.fullmatch(op)}
    starts, logits = [node for node in nodes if node.op in housekeeping], []
    if any(map(_OPTIMISER.fullmatch, housekeeping)):
        losses = [node for node in nodes if node.op.endswith("CrossEntropyWithLogits") and node.inputs]
        starts += [*losses, *(node for node in nodes if _TRAINING_SCOPE.fullmatch(node.name))]
        logits = [loss.inputs[0].node for loss in losses]
    leftovers = _downstream(starts, readers)
    awaited = {source for node in nodes for source in node.control}
    ends = [node for node in nodes if not readers[node] and node.name in graph]
    fed = _downstream([node for node in nodes if _is_input(node, graph)], readers)

    def is_kept(node: SourceNode) -> bool:
        return bool(node.inputs) and node not in leftovers and node not in awaited and node.op not in ("Exit", "Merge")

    kept = [*filter(is_kept, ends), *(node for node in logits if node.name in graph and leftovers >= {*readers[node]})]
    # TensorFlow's own library leaves unread Shape nodes behind.
    likely = (
        [node for node in kept if node in fed and node.op != "Shape"]
        or kept
        or [node for node in ends if node not in leftovers]
    )
    return [value for node in dict.fromkeys(likely) for value in _results(node, graph)]


def _is_input(node: SourceNode, graph: Graph) -> bool:
    return node.name in graph and graph[node.name].node.op.name in ("input", "with_default")


def _downstream(starts: Sequence[SourceNode], readers: dict[SourceNode, list[SourceNode]]) -> set[SourceNode]:
    found, pending = set(starts), list(starts)
    while pending:
        new = set(readers[pending.pop()]) - found
        found |= new
        pending += new
    return found


def _results(node: SourceNode, graph: Graph) -> list[Value]:
    values = [graph[node.name]]
    has_one_result = node.op.startswith("FusedBatchNorm") or node.op == "Merge"
    while not has_one_result and (name := f"{node.name}:{len(values)}") in graph:
        values.append(graph[name])
    return values
