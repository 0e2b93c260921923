"""`opgraph.export`: chooses the part of a graph that a file holds, and the names of its ends."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from opgraph.errors import Error, deep_nesting_refused, import_extra
from opgraph.exporters.refusal import ExportRefusedError
from opgraph.graph.collector import collector_paused
from opgraph.graph.graph import Graph
from opgraph.graph.keys import Key, Keys, as_keys, find_value
from opgraph.graph.roles import UPDATE_MARK, find_output, own_updates
from opgraph.graph.value import Node, Value
from opgraph.passes.pruning import pruned_nodes
from opgraph.passes.specialize import refuse_untranslated


def export(
    graph: Graph, path: str | os.PathLike[str], *, inputs: Keys | None = None, outputs: Keys | None = None
) -> None:
    """Write an ONNX file that computes `outputs` from `inputs`. It needs the extra `onnx`.

    inputs: any tensors, whose sources are then left out. By default, the graph's inputs that the outputs need.
    outputs: by default, the graph's own. The file uses the names as they are given.
    """
    if not isinstance(graph, Graph):
        raise Error(f"export needs a Graph, such as opgraph.load returns, not {graph!r:.100}")
    if not isinstance(path, str | os.PathLike):
        raise Error(f"export needs the path of a file, not {path!r:.100}")
    import_extra("onnx", "onnx")
    from opgraph.exporters.onnx import export_file  # it imports the extra

    fed = _by_name(graph, as_keys([] if inputs is None else inputs, "inputs"), find_value)
    fetched = _by_name(graph, as_keys(graph.outputs if outputs is None else outputs, "outputs"), find_output)
    if not fetched:
        raise Error("there is nothing to export: name at least one output")
    with collector_paused(), deep_nesting_refused():
        nodes = pruned_nodes(list(fetched.values()), set(fed.values()))
        refuse_untranslated(nodes)
        needed = _by_name(graph, [node.outputs[0] for node in nodes if node.op.name == "input"], find_value)
        if needed and inputs is not None:
            raise Error(f"the outputs also need {', '.join(needed)}: add to inputs")
        fed |= needed
        _check_inputs(graph, fed)
        _refuse_state(graph, nodes)
        # One name cannot stand for two tensors, as a signature's key may.
        fetched = {name if fed.get(name, value) is value else value.name: value for name, value in fetched.items()}
        export_file([node for node in nodes if node.op.name != "input"], fed, fetched, Path(path))


def _by_name(graph: Graph, keys: Sequence[Key], find: Callable[[Graph, Key], Value]) -> dict[str, Value]:
    named = {}
    for key in keys:
        value = find(graph, key)
        if value.type.is_list:
            raise Error(f"{value.name} is a list of tensors, and only a tensor can be fed or fetched")
        named[key if isinstance(key, str) else _own_name(value)] = value
    return named


def _own_name(value: Value) -> str:
    short = value.name.removesuffix(":0")
    return short if value.graph[short] is value else value.name


def _refuse_state(graph: Graph, nodes: Sequence[Node]) -> None:
    needed = set(nodes)
    if written := [parameter.name for parameter in own_updates(graph) if parameter.node in needed]:
        advice = (
            f"Make them inputs and fetch {written[0].removesuffix(':0')}{UPDATE_MARK} and so on, or freeze the graph"
        )
        raise ExportRefusedError(f"each run changes {', '.join(written)}, and an ONNX file has no state. {advice}")


def _check_inputs(graph: Graph, inputs: dict[str, Value]) -> None:
    seen: dict[Value, str] = {}
    for name, value in inputs.items():
        if reader := graph.pinned.get(value):
            raise Error(f'{name} cannot be fed: its value was read to import the node "{reader}"')
        if value.dtype is None:
            raise Error(f"{name} cannot be an input of the file, as its dtype is not known")
        if seen.setdefault(value, name) != name:
            raise Error(f"the inputs {seen[value]} and {name} are the same tensor")
