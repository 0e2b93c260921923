"""The arrays that a GraphDef holds, or restores from its checkpoint."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from opgraph.dtypes import Array
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.importers import constants
from opgraph.importers.tensorflow import graphdef_pb2 as pb
from opgraph.importers.tensorflow.source import SourceNode
from opgraph.importers.tensorflow.tensors import decode_tensor, tensor_bytes
from opgraph.options import Limits

if TYPE_CHECKING:
    from opgraph.importers.tensorflow.saved_model.checkpoint import Checkpoint


class Constants(constants.Constants):
    def __init__(self, root: Graph, contents: Sequence[Array], limits: Limits) -> None:
        super().__init__(root, limits)
        self._contents = contents
        self._decoded: dict[SourceNode, Array] = {}  # a function's nodes are translated at each call
        self._restored: dict[Value, tuple[Checkpoint, bytes, bytes]] = {}

    def decode(self, tensor: pb.Tensor, node: SourceNode) -> Array:
        if node in self._decoded:
            return self._decoded[node]
        self.count_bytes(tensor_bytes(tensor), node.name)
        array = decode_tensor(tensor, self._contents)
        if node.op == "Const":
            self._decoded[node] = array
        return array

    def restored(self, checkpoint: Checkpoint, key: bytes, part: bytes) -> Value:
        """Return a value that is read only if it is evaluated, as an optimiser's state never is."""
        value = self._root.typed_input(checkpoint.type_of(key, part))
        self._restored[value] = checkpoint, key, part
        return value

    def checkpoint_key(self, value: Value) -> bytes:
        """Return nothing for a value that is not restored."""
        return self._restored[value][1] if value in self._restored else b""

    def evaluate(self, value: Value, reader: str) -> Array:
        if value not in self._restored:
            return super().evaluate(value, reader)
        checkpoint, key, part = self._restored[value]
        if value.dtype is not None:
            self.count_bytes(math.prod(value.type.dims) * value.dtype.itemsize, reader)
        return checkpoint.read(key, part)

    def _fold(self, value: Value, wanted: Value) -> Value:
        if value in self._restored:
            return self._folder.constant(self.evaluate(value, wanted.node.name))
        if value.node.op.name == "cond":  # TensorFlow 1 asks whether a variable has a value before it copies it
            is_true = self.evaluate(value.node.input(0), value.node.name)
            branch = value.node.attrs["then_branch" if is_true else "else_branch"]
            if not branch.has_effects:
                self.evaluate(branch.outputs[value.index], value.node.name)
                return self._folded[branch.outputs[value.index]]
        return super()._fold(value, wanted)
