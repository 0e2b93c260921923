"""Runs a call in the several ways whose results the properties compare."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import STRING
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.registry import dispatch
from opgraph.runtime.session import Session
from opgraph.shape_inference.sizes import symbol
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.testing.call import Call


def graph_inputs(
    call: Call, graph: Graph, constant: Collection[int] = (), *, symbolic: bool = False
) -> tuple[list[Value | None], dict[Value, Any]]:
    """Add the call's inputs to a graph, and return them with their feeds."""
    values: list[Value | None] = []
    feeds = {}
    for place, (array, type_) in enumerate(zip(call.inputs, call.types, strict=True)):
        if type_ is None or place in constant:
            values.append(None if array is None else graph.constant(array))
            continue
        if symbolic and type_.shape is not None:
            type_ = TensorType(type_.dtype, tuple(symbol(f"S{place}_{axis}") for axis in range(len(type_.shape))))
        values.append(value := graph.typed_input(type_))
        feeds[value] = array
    return values, feeds


def run_in_session(call: Call, constant: Collection[int] = (), **options: Any) -> list[Any]:
    graph = Graph()
    inputs, feeds = graph_inputs(call, graph, constant)
    return Session(graph, list(feeds), graph.add(call.op, inputs, call.attrs), **options).run(feeds)


def run_definition(call: Call, attrs: Mapping[str, Any]) -> list[Any]:
    """Return what the reference kernel gives, or else the expansion, with none of the op's own rules applied."""
    kernel = dispatch.kernel(call.op, "reference")
    if kernel is None:
        graph = Graph()
        inputs, feeds = graph_inputs(call, graph)
        outputs = _listed(dispatch.expansion(call.op)(*inputs, **attrs))
        return Session(graph, list(feeds), outputs, device="reference", optimize=False).run(feeds)
    with np.errstate(all="ignore"):
        results = _listed(kernel(*call.inputs, **attrs))
    return [_as_result(result) for result in results]


def _listed(returned: Any) -> Sequence[Any]:
    return returned if isinstance(returned, tuple | list) else [returned]


def _as_result(result: Any) -> Any:
    if hasattr(result, "dtype") and not isinstance(result, np.generic):
        return result
    return np.asarray(result, STRING if isinstance(result, bytes) else None)


def snapshot(call: Call) -> list[Any]:
    """Return something that stays equal for as long as the call's arrays are unchanged."""
    return [array.tobytes() if isinstance(array, np.ndarray) else None for array in call.inputs]
