"""Writes a command line that would run a model."""

import re
import shlex
from collections.abc import Sequence

from opgraph.cli.layouts import CHANNELS, accepted_channels, likely_layout, picture_shape
from opgraph.drawing.text import short_name
from opgraph.dtypes import BOOL, STRING
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Node, Value


def suggested_command(model: Sequence[str], outputs: Sequence[Value]) -> str | None:
    """`model` is the words that load it. Return None if no part of the graph can run."""
    fed, fetched = _runnable_part(outputs)
    if not fetched:
        return None
    nodes = needed_nodes(fetched, set(fed))
    fed += [node.outputs[0] for node in nodes if node.op.name == "input"]
    pictures = next((value for value in fed if _takes_pictures(value, fed, fetched, nodes)), None)
    words = ["opgraph", "run", *model]
    for value in fed:
        words += ["--input", f"{short_name(value)}={'photos' if value is pictures else _example(value)}"]
    for value in (node.outputs[0] for node in nodes if node.op.name == "with_default"):
        if value.dtype == BOOL and not value.shape and re.search("train|learning_phase", value.name, re.IGNORECASE):
            words += ["--input", f"{short_name(value)}=false"]  # its default may be true
    for value in fetched:
        words += ["--output", short_name(value)]
    return shlex.join([*words, "--save", "results.npz"])


def _runnable_part(outputs: Sequence[Value]) -> tuple[list[Value], list[Value]]:
    """Return what to feed and fetch: the part after the nodes that cannot run, or that before them if it is larger."""
    nodes = needed_nodes(outputs)
    stuck = {value for node in nodes if node.op.name == "untranslated" for value in node.outputs}
    last = [value for value in outputs if value not in stuck]
    after = needed_nodes(last, stuck)
    fed = list(dict.fromkeys(value for node in after for value in node.operands if value in stuck))
    spoilt: set[Node] = set()
    varying: set[Node] = set()
    for node in nodes:
        sources = {value.node for value in node.operands}.union(node.control)
        if node.op.name == "untranslated" or sources & spoilt:
            spoilt.add(node)
        elif node.op.name == "input" or sources & varying:
            varying.add(node)
    ends = (*outputs, *(value for node in nodes if node in spoilt for value in node.operands))
    first = [value for value in ends if value.node in varying and value.node.operands and not value.type.is_list]
    if len(varying) > len(after) or any(node.op.name == "untranslated" for node in after):
        return [], list(dict.fromkeys(first))
    return fed, last


def _takes_pictures(value: Value, fed: Sequence[Value], outputs: Sequence[Value], nodes: Sequence[Node]) -> bool:
    ops = {node.op.name for node in nodes}
    if value.dtype == STRING:
        return "decode_picture" in ops
    shape = picture_shape(value) if value.node.op.name == "input" else value.shape
    layout = likely_layout(shape) or ""
    if "C" not in layout or value.dtype == BOOL:
        return False
    if shape and shape[layout.index("C")] in CHANNELS:
        return len(shape) == 4 or shape[layout.index("C")] == 3
    return "conv" in ops and accepted_channels(value, layout, fed, outputs) is not None


def _example(value: Value) -> str:
    if not value.shape and value.dtype == BOOL:
        return "false"
    if not value.shape and "keep_prob" in value.name:
        return "1"
    return re.sub(r"\W+", "_", short_name(value)) + ".npy"
