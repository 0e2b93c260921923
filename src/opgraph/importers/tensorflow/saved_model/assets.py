"""The files in a model's own folder, such as vocabularies, which are the only ones that its graph may read."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from opgraph.importers.limits import LimitError
from opgraph.importers.tensorflow import graphdef_pb2 as pb
from opgraph.importers.tensorflow.files import FileError, opened
from opgraph.importers.tensorflow.saved_model.saved_model_pb2 import Asset, MetaGraph
from opgraph.options import Limits


class Assets:
    def __init__(self, model_file: Path, folder: Path, meta_graph: MetaGraph, limits: Limits) -> None:
        """Also makes each of the graph's paths of assets a constant that holds the name within the folder."""
        self._model_file, self._folder, self._limits = model_file, folder, limits
        names = {asset.tensor_info.name.partition(":")[0]: asset.filename for asset in _listed(meta_graph)}
        self._names = set(names.values())
        for node in meta_graph.graph_def.node if names else ():
            if node.name in names:
                value = pb.Tensor(dtype=pb.DT_STRING, string_val=[names[node.name].encode()])
                node.CopyFrom(pb.NodeDef(name=node.name, op="Const", attr={"value": pb.AttrValue(tensor=value)}))

    def read(self, given: bytes) -> bytes:
        """A path that the model does not list is its author's own, and only its last part can mean anything here."""
        name = given.decode(errors="replace")
        relative = name if name in self._names else PurePosixPath(name.replace("\\", "/")).name
        path = self._folder / relative
        # A download cache makes every file of a model a link into one store.
        homes = Path(os.path.realpath(self._model_file.parent)), Path(os.path.realpath(self._model_file)).parent
        if "\0" in name or not any(map(Path(os.path.realpath(path)).is_relative_to, homes)):
            raise FileError(self._model_file, f"has the asset {name!r}, which lies outside its folder and is not read")
        with opened(path) as file:
            if (size := path.stat().st_size) > self._limits.constant_bytes:
                raise LimitError(f"{path} has {size:,} bytes", self._limits, "constant_bytes")
            return file.read()


def _listed(meta_graph: MetaGraph) -> Iterator[Asset]:
    if "saved_model_assets" in meta_graph.collection_def:
        for entry in meta_graph.collection_def["saved_model_assets"].any_list.value:
            yield entry.asset if entry.HasField("asset") else Asset.FromString(entry.value)
    yield from meta_graph.asset_file_def
