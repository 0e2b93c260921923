"""The arrays that a GraphDef holds."""

from collections.abc import Sequence

from opgraph.dtypes import Array
from opgraph.graph.graph import Graph
from opgraph.importers import constants
from opgraph.importers.tensorflow import graphdef_pb2 as pb
from opgraph.importers.tensorflow.source import SourceNode
from opgraph.importers.tensorflow.tensors import decode_tensor, tensor_bytes
from opgraph.options import Limits


class Constants(constants.Constants):
    def __init__(self, root: Graph, contents: Sequence[Array], limits: Limits) -> None:
        super().__init__(root, limits)
        self._contents = contents
        self._decoded: dict[SourceNode, Array] = {}  # a function's nodes are translated at each call

    def decode(self, tensor: pb.Tensor, node: SourceNode) -> Array:
        if node in self._decoded:
            return self._decoded[node]
        self.count_bytes(tensor_bytes(tensor), node.name)
        array = decode_tensor(tensor, self._contents)
        if node.op == "Const":
            self._decoded[node] = array
        return array
