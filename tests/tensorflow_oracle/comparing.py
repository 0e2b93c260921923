"""Holds opgraph to one of TensorFlow's answers."""

import itertools
import re
import traceback
from typing import NamedTuple

import numpy as np

import opgraph as og
from graphdefs import GraphDef
from opgraph.shape_inference.sizes import equal
from tensorflow_oracle.drawing import Constant

# A share of each value, and of the largest. TensorFlow rounds half-width floats after each step, and opgraph once.
_TOLERANCES = {"float64": 1e-9, "float32": 2e-5, "float16": 1e-2, "bfloat16": 6e-2}


class Setting(NamedTuple):
    """How much the importer knows of the inputs, and how the graph then runs."""

    inputs: str
    device: str
    optimize: bool = True


_SETTINGS = (
    Setting("shaped", "cpu"),
    Setting("ranked", "reference", optimize=False),
    Setting("constant", "reference"),
    Setting("opaque", "cpu"),
)


def settings_for(case):
    return [setting for setting in _SETTINGS if case.opaque or setting.inputs != "opaque"]


def disagreement(case, answer, setting):
    """Return in words how opgraph departs from the answer, or None."""
    try:
        results = _run(answer.call, len(answer.results or ()), setting)
    except og.Error as error:
        return None if answer.error else _report(answer, setting, f"opgraph refuses: {error}")
    except Exception:
        return _report(answer, setting, f"opgraph crashes: {traceback.format_exc(limit=-3)}")
    if answer.error:
        allowed = case.lenient and re.search(case.lenient, answer.error)
        return None if allowed else _report(answer, setting, f"TensorFlow raises {answer.error!r}; opgraph: {results}")
    expected = answer.results
    if case.canonical:
        results, expected = case.canonical(answer.call, results), case.canonical(answer.call, expected)
    for place, (ours, theirs) in enumerate(zip(results, expected, strict=True)):
        if not _same(ours, theirs):
            return _report(answer, setting, f"output {place} is {ours!r}\nbut TensorFlow gives {theirs!r}")
    return None


def _run(call, count, setting):
    graph_def, feeds, names = GraphDef(), {}, []
    for place, given in enumerate(call.inputs):
        name, array = f"x{place}", given.array if isinstance(given, Constant) else given
        names.append(name)
        if setting.inputs == "constant" or (isinstance(given, Constant) and setting.inputs != "opaque"):
            graph_def.const(array, name=name)
            continue
        feeds[name] = array
        if setting.inputs == "opaque" and not isinstance(given, Constant):
            graph_def.node("SomeCustomOp", name=name)
        else:
            graph_def.placeholder(
                name, (None,) * array.ndim if setting.inputs == "ranked" else array.shape, array.dtype
            )
    graph_def.node(call.op, *names, name="y", **call.attrs)
    graph = graph_def.load()
    count = count or next(place for place in itertools.count(1) if f"y:{place}" not in graph)
    outputs = [graph[f"y:{place}"] for place in range(count)]
    results = og.Session(graph, list(feeds), outputs, device=setting.device, optimize=setting.optimize).run(feeds)
    for value, result in zip(outputs, results, strict=True):
        assert value.dtype is None or value.dtype == result.dtype, f"{value} gave {result.dtype} in {call}"
        sizes = zip(result.shape if value.shape is None else value.shape, result.shape, strict=True)
        assert all(equal(*pair) is not False for pair in sizes), f"{value} gave {result.shape} in {call}"
    return results


def _same(ours, theirs):
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return False
    if theirs.dtype.kind == "c":
        ours, theirs = (np.stack([z.real, z.imag]) for z in (ours, theirs))
    if theirs.dtype.name not in _TOLERANCES:
        return np.array_equal(ours, theirs)
    tolerance, ours, theirs = _TOLERANCES[theirs.dtype.name], ours.astype("float64"), theirs.astype("float64")
    # The largest value stands for the size of the terms that a sum may have cancelled, unless it is a mere marker.
    scale = np.max(np.abs(theirs), where=np.abs(theirs) < 1e4, initial=0.1)
    return np.allclose(ours, theirs, rtol=tolerance, atol=tolerance * scale, equal_nan=True)


def _report(answer, setting, problem):
    call = answer.call
    return "\n".join([f"{call.op} {call.attrs} with {setting}", *(f"  {given!r}" for given in call.inputs), problem])
