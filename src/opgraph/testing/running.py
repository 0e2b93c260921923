"""Runs a call in the several ways whose results the properties compare."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from opgraph.dtypes import STRING, DType
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.registry import dispatch
from opgraph.runtime.session import Session
from opgraph.shape_inference.sizes import symbol
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.testing.calls.call import Call

_KERNEL_OF_STEP = re.compile(r"  \[(.+?)(?:: .*)?\]$", re.MULTILINE)  # as in "  [numpy: the reason]"
_results: WeakKeyDictionary[Call, list[Any]] = WeakKeyDictionary()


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


def run_in_session(call: Call, constant: Collection[int] = (), **options: Any) -> tuple[list[Any], set[str]]:
    """Return the results, and the kernels that `explain` names for the steps."""
    graph = Graph()
    inputs, feeds = graph_inputs(call, graph, constant)
    session = Session(graph, list(feeds), graph.add(call.op, inputs, call.attrs), **options)
    return session.run(feeds), set(_KERNEL_OF_STEP.findall(session.explain()))


def definition_of(call: Call, attrs: Mapping[str, Any]) -> Callable[[Sequence[Any]], list[Any]]:
    """Return the reference kernel, or else the expansion, as a function of arrays like the call's, with no rules."""
    kernel = dispatch.kernel(call.op, "reference")
    if kernel is None:
        graph = Graph()
        inputs, feeds = graph_inputs(call, graph)
        outputs = _listed(dispatch.expansion(call.op)(*inputs, **attrs))
        session = Session(graph, list(feeds), outputs, device="reference", optimize=False)
        return lambda arrays: session.run({x: array for x, array in zip(inputs, arrays, strict=True) if x is not None})

    def run(arrays: Sequence[Any]) -> list[Any]:
        with np.errstate(all="ignore"):
            return [_as_result(result) for result in _listed(kernel(*arrays, **attrs))]

    return run


def run_definition(call: Call, attrs: Mapping[str, Any]) -> list[Any]:
    """Several properties ask for it, and an expansion takes long to plan, so the results stay with the call."""
    if call not in _results:
        _results[call] = definition_of(call, attrs)(call.inputs)
    return _results[call]


def widened(call: Call, wider: Mapping[DType, Any]) -> Call:
    """Return the same numbers in wider dtypes, which a definition in NumPy mostly takes though its op does not."""
    values = (x.astype(wider[x.dtype]) if isinstance(x, np.ndarray) and x.dtype in wider else x for x in call.values)
    return Call(call.op, tuple(values), call.attrs)


def _listed(returned: Any) -> Sequence[Any]:
    return returned if isinstance(returned, tuple | list) else [returned]


def _as_result(result: Any) -> Any:
    if hasattr(result, "dtype") and not isinstance(result, np.generic):
        return result
    return np.asarray(result, STRING if isinstance(result, bytes) else None)


def snapshot(call: Call) -> list[Any]:
    """Return something that stays equal for as long as the call's arrays are unchanged."""
    return [array.tobytes() if isinstance(array, np.ndarray) else None for array in call.inputs]
