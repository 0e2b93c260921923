"""Makes a `Model` of a graph that has variables, with the files that lie beside it."""

from collections.abc import Sequence
from pathlib import Path

from google.protobuf.message import DecodeError

from opgraph.dtypes import Array
from opgraph.importers.tensorflow.files import DAMAGED, FileError
from opgraph.importers.tensorflow.model import Model, Signature
from opgraph.importers.tensorflow.saved_model.assets import Assets
from opgraph.importers.tensorflow.saved_model.checkpoint import Checkpoint
from opgraph.importers.tensorflow.saved_model.saved_model_pb2 import MetaGraph
from opgraph.importers.tensorflow.saved_model.signatures import INIT_OP
from opgraph.importers.tensorflow.saved_model.variable_notes import variable_notes
from opgraph.options import Limits

_HAS_STATE = ("Var", "Mutable")  # how the names of the ops of variables and of restored tables begin


def restored_model(
    file: Path,
    meta_graph: MetaGraph,
    contents: Sequence[Array],
    signature: Signature | None,
    *,
    prefix: Path,
    assets: Path,
    limits: Limits,
) -> Model:
    """`prefix` begins the names of the checkpoint's files, and `assets` is a folder."""
    restore_op = meta_graph.saver_def.restore_op_name
    has_state = any(node.op.startswith(_HAS_STATE) for node in meta_graph.graph_def.node)
    if has_state and prefix.is_file() and not Path(f"{prefix}.index").exists():
        raise FileError(prefix, "is a checkpoint of TensorFlow 0.11 or before. Restore it and save it with a later one")
    checkpoint = Checkpoint(prefix) if restore_op and has_state else None
    try:
        notes, read_asset = variable_notes(meta_graph, checkpoint), Assets(file, assets, meta_graph, limits).read
    except (DecodeError, TypeError, ValueError) as error:
        raise FileError(file, f"is damaged: its lists of variables and assets cannot be read. {DAMAGED}") from error
    startup_ops = [*([restore_op] if checkpoint else []), *_init_ops(meta_graph)]
    return Model(meta_graph.graph_def, contents, startup_ops, checkpoint, notes, read_asset, signature)


def _init_ops(meta_graph: MetaGraph) -> Sequence[str]:
    if INIT_OP in meta_graph.signature_def:
        return [info.name for info in meta_graph.signature_def[INIT_OP].outputs.values()]
    for collection in ("saved_model_main_op", "legacy_init_op"):
        if collection in meta_graph.collection_def:
            return meta_graph.collection_def[collection].node_list.value
    # Whoever runs a graph with no init op must fill its tables.
    tables = meta_graph.collection_def.get("table_initializer")
    return tables.node_list.value if tables else []
