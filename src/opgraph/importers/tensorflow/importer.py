"""Translates a GraphDef's nodes, one after another."""

from collections.abc import Sequence

from opgraph.errors import Error
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.importers.tensorflow import graphdef_pb2 as pb
from opgraph.importers.tensorflow.constants import Constants, LimitError
from opgraph.importers.tensorflow.source import SourceNode, link_nodes, sources_first
from opgraph.importers.tensorflow.translation import TfNode, Untranslatable, translations
from opgraph.options import Limits
from opgraph.registry.table import find_op
from opgraph.shape_inference.tensor_type import TensorType


class Importer:
    def __init__(self, graph_def: pb.GraphDef, limits: Limits) -> None:
        self.graph = graph = Graph()
        self.producer_version = graph_def.versions.producer
        self.constants = Constants(graph, limits)
        nodes: dict[str, SourceNode] = {}
        link_nodes(graph_def.node, nodes)
        values: dict[SourceNode, list[Value]] = {}
        for node in sources_first(nodes.values(), lambda node: node.sources):
            first = len(graph.nodes)
            with graph.labelled(node.name):
                results: list[Value] = []
                for value in self._translate(node, [values[edge.node][edge.output] for edge in node.inputs]):
                    is_own = value.node.position >= first and value not in results
                    results.append(value if is_own else graph.apply("identity", [value]))
            graph.name_values(node.name, results)
            values[node] = results
        graph.outputs = [values[n][0] for n in nodes.values() if n.inputs and values[n] and not n.outputs_read]

    def _translate(self, source: SourceNode, inputs: Sequence[Value]) -> list[Value]:
        node = TfNode(source, source.name, self.graph, self)
        try:
            if source.op not in translations():
                raise Untranslatable("it is an unknown op")
            returned = translations()[source.op](node, *inputs)
            node.refuse_unread()
            results = [returned] if isinstance(returned, Value) else list(returned)
            reason, count = f"only its first {len(results)} outputs are supported", source.outputs_read - len(results)
        except LimitError:
            raise
        except Error as error:
            results, reason, count = [], str(error), max(1, source.outputs_read)
        if count > 0:
            attrs = {"source_op": source.op, "reason": reason, "types": [TensorType(None, None)] * count}
            results += self.graph.add(find_op("untranslated"), inputs, attrs)
        return results
