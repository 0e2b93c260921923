"""What the readers of TensorFlow's files give to the importer."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from opgraph.dtypes import Array
from opgraph.importers.tensorflow import graphdef_pb2 as pb

if TYPE_CHECKING:
    from opgraph.importers.tensorflow.saved_model.checkpoint import Checkpoint


class Endpoint(NamedTuple):
    tensor: str  # its name in the GraphDef
    attrs: Mapping[str, pb.AttrValue]  # those of a placeholder that could stand for it


class Signature(NamedTuple):
    inputs: Mapping[str, Endpoint]
    outputs: Mapping[str, Endpoint]


@dataclass(frozen=True, eq=False, repr=False)
class VariableNotes:
    """TensorFlow 2 tells of a variable by its key in the checkpoint, and TensorFlow 1 by its node's name."""

    names: Mapping[bytes, str] = field(default_factory=dict)  # for those whose nodes' names tell little
    untrainable: frozenset[bytes | str] = frozenset()


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A frozen graph has only the first two."""

    graph_def: pb.GraphDef
    contents: Sequence[Array]  # of its large tensors
    startup_ops: Sequence[str] = ()  # the nodes that restore and initialise it, in running order
    checkpoint: Checkpoint | None = None
    variable_notes: VariableNotes = field(default_factory=VariableNotes)
    read_asset: Callable[[bytes], bytes] | None = None
    signature: Signature | None = None
