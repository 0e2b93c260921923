"""What a model's author called its variables, and which of them training may change."""

import re
from collections import Counter

from opgraph.dtypes import STRING
from opgraph.importers.tensorflow.files import DAMAGED, FileError
from opgraph.importers.tensorflow.model import VariableNotes
from opgraph.importers.tensorflow.saved_model.checkpoint import Checkpoint
from opgraph.importers.tensorflow.saved_model.saved_model_pb2 import CheckpointObjects, MetaGraph, VariableDef
from opgraph.shape_inference.tensor_type import TensorType

_OBJECTS_KEY = b"_CHECKPOINTABLE_OBJECT_GRAPH"
_IS_NAMELESS = re.compile(r"(Variable|variable)(_\d+)?").fullmatch
_IS_NUMBERED = re.compile(r"(\w*variables|\w*weights)/\d+").fullmatch


def variable_notes(meta_graph: MetaGraph, checkpoint: Checkpoint | None) -> VariableNotes:
    if checkpoint is None or _OBJECTS_KEY not in checkpoint or not meta_graph.HasField("object_graph_def"):
        every = _collected(meta_graph, "variables") | _collected(meta_graph, "local_variables")
        return VariableNotes(untrainable=frozenset(every - _collected(meta_graph, "trainable_variables")))
    if checkpoint.type_of(_OBJECTS_KEY) != TensorType(STRING, ()):
        raise FileError(checkpoint.index_path, f"is damaged: its list of objects is no string. {DAMAGED}")
    stored = CheckpointObjects.FromString(checkpoint.read(_OBJECTS_KEY).item()).nodes
    variables = {
        in_checkpoint.attributes[0].checkpoint_key: in_model.variable
        for in_model, in_checkpoint in zip(meta_graph.object_graph_def.nodes, stored, strict=False)
        if in_model.HasField("variable") and in_checkpoint.attributes
    }
    counts = Counter(variable.name for variable in variables.values())
    names = {}
    for key, variable in variables.items():
        path = _attribute_path(key)
        if counts[variable.name] == 1 and not _IS_NAMELESS(variable.name):
            names[key.encode()] = variable.name
        elif not _IS_NUMBERED(path):
            names[key.encode()] = path
    return VariableNotes(names, frozenset(key.encode() for key, each in variables.items() if not each.trainable))


def _attribute_path(key: str) -> str:
    """Return "encoder/w" for the variable that is `model.encoder.w`."""
    return re.sub(r"\.([.S])", lambda match: match[1].replace("S", "/"), key.partition("/.ATTRIBUTES/")[0])


def _collected(meta_graph: MetaGraph, collection: str) -> set[str]:
    records = meta_graph.collection_def[collection].bytes_list.value if collection in meta_graph.collection_def else ()
    return {VariableDef.FromString(record).variable_name.partition(":")[0] for record in records}
