"""Gradients agree with finite differences, and so do their own gradients."""

import importlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import BY_NAME, FLOAT32, FLOAT64, FLOATS, Array
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.registry.schema import Op, Port
from opgraph.runtime.session import Session
from opgraph.testing.call import Call
from opgraph.testing.properties import Fault, NothingToCheck
from opgraph.testing.running import graph_inputs

# A corner of the function may lie within the first step, and rounding may swamp the last. One must agree.
_STEPS = {FLOAT64: (1e-6, 1e-8, 1e-4), FLOAT32: (1e-2, 1e-3)}
_TOLERANCES = {FLOAT64: 1e-5, FLOAT32: 2e-2}


def is_differentiable(op: Op) -> bool:
    has_rule = not op.stops_gradient and (op.gradient is not None or op.expand is not None)
    has_floats = all(any(_may_be_float(op, port) for port in ports) for ports in (op.inputs, op.outputs))
    return has_rule and has_floats and not op.effect


def _may_be_float(op: Op, port: Port) -> bool:
    if (kind := port.type) is None:  # a shape_fn gives it
        return True
    if kind in op.attr:
        return not op.attr[kind].choices or any(BY_NAME[str(name)] in _STEPS for name in op.attr[kind].choices)
    return port.differentiable and any(dtype in _STEPS for dtype in op.dtypes.get(kind) or [BY_NAME[kind]])


def gradients_agree(call: Call) -> None:
    graph, random = Graph(), call.random()
    inputs, feeds = graph_inputs(call, graph, symbolic=random.random() < 0.5)
    ports = {value: call.op.input_port(place) for place, value in enumerate(inputs) if value is not None}
    labels = {value: port.tag for value, port in ports.items() if port.differentiable}
    outputs = graph.add(call.op, inputs, call.attrs)
    directions = np.random.default_rng(random.getrandbits(32))
    found = _check_order(outputs, feeds, labels, directions, "gradient")
    if not found:
        raise NothingToCheck
    _check_order(found, feeds, labels, directions, "second-order gradient")


def _check_order(
    outputs: Sequence[Value],
    feeds: dict[Value, Any],
    labels: dict[Value, str],
    random: np.random.Generator,
    order: str,
) -> tuple[Value, ...]:
    """Check and return the labelled values' gradients of a weighted sum of the outputs. The weights join them."""
    outputs = [value for value in outputs if value.dtype in FLOATS]
    sources = [value for value in labels if value.dtype in FLOATS]
    if not outputs or not sources or any(value.dtype not in _STEPS for value in outputs):
        return ()
    graph = outputs[0].graph
    forward = Session(graph, list(feeds), outputs, device="reference", optimize=False)
    point = dict(feeds)
    results = forward.run(point)
    if not all(np.isfinite(result).all() for result in results):
        return ()
    weights = [np.asarray(random.uniform(-1, 1, result.shape), result.dtype) for result in results]
    upstream = [graph.typed_input(value.type.without_values()) for value in outputs]
    feeds.update(zip(upstream, weights, strict=True))
    labels.update(dict.fromkeys(upstream, "the upstream gradient"))
    found = tuple(importlib.import_module("opgraph").gradients(outputs, sources, upstream=upstream))
    precision = FLOAT64 if all(value.dtype == FLOAT64 for value in (*outputs, *sources)) else FLOAT32
    backward = Session(graph, list(feeds), found, device="reference", optimize=False)
    for source, gradient in zip(sources, backward.run(feeds), strict=True):
        x = point[source]
        if (gradient.dtype, gradient.shape) != (x.dtype, x.shape):
            raise Fault(f"the {order} for {labels[source]} is {gradient.dtype}{list(gradient.shape)}, unlike its input")
        direction = np.asarray(random.uniform(-1, 1, x.shape), x.dtype)
        claimed, allowed = (
            np.sum(gradient * direction),
            _TOLERANCES[precision] * (np.abs(gradient * direction).sum() + 0.1),
        )
        slopes = []
        for step in _STEPS[precision]:
            slopes.append(_slope(forward, point, source, direction * step, weights) / step)
            if abs(slopes[-1] - claimed) <= allowed:
                break
        else:
            detail = f"gives the slope {claimed:.6g} in a random direction, and finite differences {slopes[0]:.6g}"
            raise Fault(f"the {order} for {labels[source]} {detail}")
    return found


def _slope(forward: Session, point: Mapping[Value, Any], source: Value, step: Array, weights: Sequence[Array]) -> float:
    ahead, behind = (forward.run({**point, source: np.asarray(point[source] + sign * step)}) for sign in (1, -1))
    return float(sum(np.sum((a - b) * weight) for a, b, weight in zip(ahead, behind, weights, strict=True))) / 2
