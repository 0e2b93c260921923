"""The choice of one of a SavedModel's graphs by its tags, and of one of that graph's signatures."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from opgraph.errors import Error, suggestion
from opgraph.importers.tensorflow import graphdef_pb2 as pb
from opgraph.importers.tensorflow.model import Endpoint, Signature
from opgraph.importers.tensorflow.saved_model.saved_model_pb2 import MetaGraph, TensorInfo

INIT_OP = "__saved_model_init_op"

_NOT_SIGNATURES = (INIT_OP, "__saved_model_train_op")


class Listed(NamedTuple):
    name: str
    tags: list[str]
    inputs: list[str]
    outputs: list[str]
    chosen: bool


def chosen_graph(meta_graphs: Sequence[MetaGraph], tags: Collection[str] | None) -> MetaGraph:
    wanted = _wanted_tags(meta_graphs, tags)
    for meta_graph in meta_graphs:
        if _tags(meta_graph) == wanted:
            return meta_graph
    choices = " or ".join(str(_tags(each)) for each in meta_graphs)
    raise Error(f"no graph has the tags {wanted}. With tags= or --tags, choose {choices}")


def chosen_signature(meta_graph: MetaGraph, name: str | None) -> Signature | None:
    """Return None for a graph that has none."""
    signatures = _signatures(meta_graph)
    if name is None and not signatures:
        return None
    if (wanted := _wanted_name(signatures, name)) not in signatures:
        choices = f"With signature= or --signature, choose one of: {', '.join(signatures)}"
        advice = choices if signatures else "It has none, so name its tensors as inputs and outputs"
        raise Error(f"it has no signature {wanted!r}.{suggestion(wanted, signatures)} {advice}")
    return signatures[wanted]


def listed(meta_graphs: Sequence[MetaGraph], name: str | None, tags: Collection[str] | None) -> list[Listed]:
    found = []
    for meta_graph in meta_graphs:
        signatures, is_wanted = _signatures(meta_graph), _tags(meta_graph) == _wanted_tags(meta_graphs, tags)
        for key, (inputs, outputs) in signatures.items():
            is_chosen = is_wanted and key == _wanted_name(signatures, name)
            found.append(Listed(key, _tags(meta_graph), list(inputs), list(outputs), is_chosen))
    return found


def _tags(meta_graph: MetaGraph) -> list[str]:
    return sorted(set(meta_graph.meta_info_def.tags))


def _wanted_tags(meta_graphs: Sequence[MetaGraph], given: Collection[str] | None) -> list[str]:
    if given is not None:
        return sorted(set(given))
    return _tags(meta_graphs[0]) if len(meta_graphs) == 1 else ["serve"]


def _wanted_name(names: Collection[str], given: str | None) -> str:
    if given is not None:
        return given
    return next(iter(names)) if len(names) == 1 else "serving_default"


def _signatures(meta_graph: MetaGraph) -> dict[str, Signature]:
    return {
        name: Signature(_endpoints(definition.inputs), _endpoints(definition.outputs))
        for name, definition in sorted(meta_graph.signature_def.items())
        if name not in _NOT_SIGNATURES
    }


def _endpoints(infos: Mapping[str, TensorInfo]) -> dict[str, Endpoint]:
    """The file keeps no order, so the keys are sorted, with output_2 before output_10."""
    keys = sorted(infos, key=lambda key: re.sub(r"\d+", lambda number: number[0].zfill(20), key))
    return {name: endpoint for key in keys for name, endpoint in _parts(key, infos[key])}


def _parts(key: str, info: TensorInfo) -> Iterator[tuple[str, Endpoint]]:
    """A sparse or ragged tensor is several dense ones."""
    if info.HasField("coo_sparse"):
        for part, dtype in ("indices", pb.DT_INT64), ("values", info.dtype), ("dense_shape", pb.DT_INT64):
            dense = TensorInfo(name=getattr(info.coo_sparse, f"{part}_tensor_name"), dtype=dtype)
            yield from _parts(f"{key}/{part}", dense)
    elif info.HasField("composite_tensor"):
        for place, component in enumerate(info.composite_tensor.components):
            yield from _parts(f"{key}/{place}", component)
    else:
        # Old files leave the shape out, which then reads as a scalar's.
        shape = info.tensor_shape if info.HasField("tensor_shape") else pb.Shape(unknown_rank=True)
        yield key, Endpoint(info.name, {"dtype": pb.AttrValue(type=info.dtype), "shape": pb.AttrValue(shape=shape)})
