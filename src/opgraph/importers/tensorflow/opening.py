"""From a path to a `Model`, for every kind of TensorFlow file."""

from collections.abc import Collection
from pathlib import Path

from opgraph.errors import Error
from opgraph.importers.tensorflow.graphdef_pb2 import GraphDef
from opgraph.importers.tensorflow.model import Model
from opgraph.importers.tensorflow.reader import read_graph_file
from opgraph.importers.tensorflow.saved_model.locating import checkpoint_prefix, graph_file
from opgraph.importers.tensorflow.saved_model.saved_model_pb2 import SavedModel
from opgraph.importers.tensorflow.saved_model.signatures import Listed, chosen_graph, chosen_signature, listed
from opgraph.options import Limits


def open_model(path: Path, signature: str | None, tags: Collection[str] | None, limits: Limits) -> Model:
    file = graph_file(path)
    parsed, contents = read_graph_file(file)
    if isinstance(parsed, GraphDef):
        if signature is not None or tags is not None:
            raise Error(f"only a SavedModel has signatures and tags, and {file} is a frozen graph")
        return Model(parsed, contents)
    from opgraph.importers.tensorflow.saved_model.reader import restored_model  # a frozen graph needs none of it

    if isinstance(parsed, SavedModel):
        graphs, prefix, assets = list(parsed.meta_graphs), file.parent / "variables/variables", file.parent / "assets"
    else:
        graphs, prefix, assets = [parsed], checkpoint_prefix(path), file.parent
    try:
        meta_graph = chosen_graph(graphs, tags)
        chosen = chosen_signature(meta_graph, signature)
    except Error as error:
        raise Error(f"cannot load {path}: {error}") from None
    return restored_model(file, meta_graph, contents, chosen, prefix=prefix, assets=assets, limits=limits)


def list_signatures(path: Path, signature: str | None, tags: Collection[str] | None) -> list[Listed]:
    """Return those of all of a SavedModel's graphs. Another model has none."""
    parsed, _ = read_graph_file(graph_file(path))
    return listed(parsed.meta_graphs, signature, tags) if isinstance(parsed, SavedModel) else []
