"""All the work on a graph that a plan needs: it is done once for all the sizes that the plan serves.

For free sizes, give the PlanGraph `Conditions`, and inputs whose shapes hold `plan_symbol`s. Attributes may then hold
expressions of those, and a value that `is_sizes` stands for a tensor of them. A node whose sizes stay unknown is kept
as it is, with no shape, and so is all that follows it. The fused ops are those that the graph's device has kernels for.
"""

from collections.abc import Mapping, Sequence

from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value
from opgraph.kernels.device import Device
from opgraph.passes.plan_graph import PlanGraph
from opgraph.passes.siblings import join_siblings
from opgraph.passes.simplify import simplify
from opgraph.passes.specialize import Specializer


def prepare(
    graph: PlanGraph, nodes: Sequence[Node], given: Mapping[Value, Value], outputs: Sequence[Value], device: Device
) -> list[Value]:
    """Add the nodes to a graph that holds their inputs, simplify it, and return what stands for the outputs."""
    outputs = Specializer(graph, device.has_jumps).copy(nodes, given, outputs)
    if not graph.options.optimize:
        return outputs
    convolved = {node.input(0).dtype for node in graph.nodes if node.op.name in ("conv", "deconv")}
    return _simplified(graph, outputs, device, device.layout_for({dtype for dtype in convolved if dtype is not None}))


def _simplified(graph: PlanGraph, outputs: Sequence[Value], device: Device, layout: str | None) -> list[Value]:
    outputs = simplify(graph, outputs, layout)
    if device.reads_slices_in_place:
        outputs = join_siblings(graph, outputs)
    for node in needed_nodes(outputs, (), graph.effects):
        for subgraph in node.subgraphs:
            if isinstance(subgraph, PlanGraph):
                subgraph.outputs = _simplified(subgraph, subgraph.outputs, device, layout)
    return outputs
