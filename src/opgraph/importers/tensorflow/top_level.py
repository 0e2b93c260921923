"""Imports the nodes outside all branches and loops, whose tensors have names and can be fed and fetched."""

from collections.abc import Sequence

from opgraph.dtypes import Array
from opgraph.graph.graph import Graph
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Value
from opgraph.importers.imported_graph import ImportedGraph
from opgraph.importers.operands import copy_of
from opgraph.importers.overrides import Overrides
from opgraph.importers.tensorflow import graphdef_pb2 as pb
from opgraph.importers.tensorflow.blocks import Blocks, Cond
from opgraph.importers.tensorflow.constants import Constants
from opgraph.importers.tensorflow.contexts import Contexts
from opgraph.importers.tensorflow.control_edges import ControlEdges
from opgraph.importers.tensorflow.endpoints import likely_outputs
from opgraph.importers.tensorflow.importer import Importer, Scope
from opgraph.importers.tensorflow.open_branches import close_open_branches
from opgraph.importers.tensorflow.source import SWITCHES, SourceNode, find_edge, link_nodes
from opgraph.importers.tensorflow.tables import INITIALISERS
from opgraph.importers.tensorflow.tensor_arrays import refuse_writes_outside_flow, start_flows_at_arrays
from opgraph.options import Limits


def import_graph(graph_def: pb.GraphDef, contents: Sequence[Array], overrides: Overrides, limits: Limits) -> Graph:
    graph, scope = ImportedGraph(), Scope()
    importer = Importer(graph_def, graph, overrides, Constants(graph, contents, limits), limits)
    nodes: dict[str, SourceNode] = {}
    link_nodes(graph_def.node, nodes, find_edge)
    start_flows_at_arrays(nodes.values())
    contexts = Contexts(list(nodes.values()), limits)
    refuse_writes_outside_flow(contexts)
    ends = dict.fromkeys(close_open_branches(contexts))
    visible = [*filter(contexts.is_at_top, nodes.values()), *ends]
    visible.sort(key=lambda node: node.op not in INITIALISERS)
    control, bypassed = ControlEdges(graph), []
    for unit in Blocks(contexts).block(contexts.top, visible).units:
        first = len(graph.nodes)
        importer.translate(unit, scope)
        checks = control.awaited_by(unit, graph.nodes[first:])
        last_check = max((check.position for check in checks), default=0)
        for node in [unit] if isinstance(unit, SourceNode) else unit.results:
            if node in ends:
                scope.values[node] = scope.values[node][:1]  # its second output is the Merge's, and not the end's
            if node.op not in (*SWITCHES, "Enter") or node.fault:
                scope.values[node] = _named(graph, node.name, scope.values[node], max(first, last_check), overrides)
            control.attach(node, checks, scope.values[node], first)
        if isinstance(unit, Cond):
            bypassed += [scope[edge] for edge in unit.bypassed if scope[edge] is not scope[unit.selector]]
    graph.hidden = {
        name: _why_hidden(scope.values.get(node), contexts, node) for name, node in nodes.items() if name not in graph
    }
    overrides.refuse_unused(graph, bypassed)
    graph.outputs = likely_outputs(list(nodes.values()), graph)
    needed = set(needed_nodes(graph.outputs))
    graph.inputs = [value for value in graph.inputs if value.node in needed]
    return graph


def _named(graph: ImportedGraph, node: str, values: Sequence[Value], first: int, overrides: Overrides) -> list[Value]:
    """Give each tensor a Value of its own, made at `first` or later, so that feeding it changes nothing else."""
    named: list[Value] = []
    may_read_each_other = len({value.node for value in values if value.node.operands}) > 1
    with graph.labelled(node):
        for output, value in enumerate(values):
            if not value.type.is_list:
                value = overrides.fixed(f"{node}:{output}", value)
                if may_read_each_other or value.node.position < first or "#" not in value.name:
                    value = copy_of(value)
                graph.rename(value, f"{node}:{output}")
            named.append(value)
    return named


def _why_hidden(values: Sequence[Value] | None, contexts: Contexts, node: SourceNode) -> str:
    if node.op in (*SWITCHES, "Enter") or not contexts.is_at_top(node):
        return "it lies inside a branch or a loop"
    return "it is a list of tensors" if values else f"{node.op} gives no tensor"
