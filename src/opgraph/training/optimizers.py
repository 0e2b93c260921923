"""Optimisers. Each adds one step to the graph, and returns it as `updates` for a Session. They follow PyTorch's."""

import itertools
import math
import numbers
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from opgraph import ops
from opgraph.dtypes import FLOAT32, FLOATS, DType
from opgraph.errors import Error
from opgraph.gradients.backward import gradients
from opgraph.gradients.parts import as_type, computing_dtype
from opgraph.graph.graph import Graph
from opgraph.graph.keys import Keys, find_values
from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Value


def sgd(
    loss: Value,
    parameters: Keys | None = None,
    *,
    learning_rate: float | Value,
    momentum: float = 0.0,
    weight_decay: float = 0.0,
) -> dict[Value, Value]:
    """Return a step of gradient descent: velocity = momentum * velocity + gradient; w -= learning_rate * velocity.

    parameters: by default, every trainable one that the loss depends on.
    weight_decay: adds so many times each parameter to its gradient.
    """
    momentum, weight_decay = _setting("momentum", momentum, below=1), _setting("weight_decay", weight_decay)
    learning_rate = _learning_rate(learning_rate)
    updates = {}
    for parameter, weights, gradient in _gradients(loss, parameters, weight_decay):
        direction = gradient
        if momentum:
            velocity = _slot(parameter, "velocity")
            direction = updates[velocity] = momentum * velocity + gradient
        updates[parameter] = as_type(weights - _rate(learning_rate, weights) * direction, parameter.dtype)
    return updates


def adam(
    loss: Value,
    parameters: Keys | None = None,
    *,
    learning_rate: float | Value = 1e-3,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-8,
    weight_decay: float = 0.0,
) -> dict[Value, Value]:
    """Return a step of Adam, whose `epsilon` is added to the root of the bias-corrected second moment.

    `parameters` and `weight_decay` are those of `sgd`.
    """
    beta1, beta2 = _setting("beta1", beta1, below=1), _setting("beta2", beta2, below=1)
    epsilon, weight_decay = _setting("epsilon", epsilon), _setting("weight_decay", weight_decay)
    learning_rate = _learning_rate(learning_rate)
    triples = list(_gradients(loss, parameters, weight_decay))
    steps = _state(loss.graph, "adam/steps", (), FLOAT32)
    updates = {steps: steps + 1}

    @cache
    def correction(beta: float, dtype: DType) -> Value:
        # 1 - beta ** steps would lose most of its digits in the first steps.
        return -1 / ops.expm1(as_type(updates[steps], dtype) * (math.log(beta) if beta else -math.inf))

    for parameter, weights, gradient in triples:
        first, second = _slot(parameter, "first_moment"), _slot(parameter, "second_moment")
        updates[first] = beta1 * first + (1 - beta1) * gradient
        updates[second] = beta2 * second + (1 - beta2) * gradient * gradient
        rate = _rate(learning_rate, weights) * correction(beta1, weights.dtype)
        step = rate * updates[first] / (ops.sqrt(updates[second] * correction(beta2, weights.dtype)) + epsilon)
        updates[parameter] = as_type(weights - step, parameter.dtype)
    return updates


def _gradients(loss: Value, chosen: Keys | None, weight_decay: float) -> Iterator[tuple[Value, Value, Value]]:
    """Yield each parameter, then itself and its gradient in at least float32."""
    if not isinstance(loss, Value) or loss.shape:
        raise Error(f"the loss must be a scalar Value, such as ops.reduce_mean gives, not {loss!r}")
    parameters = _trained(loss, chosen)
    for parameter, gradient in zip(parameters, gradients(loss, parameters), strict=True):
        weights, gradient = (as_type(value, computing_dtype(parameter)) for value in (parameter, gradient))
        yield parameter, weights, gradient + weight_decay * weights if weight_decay else gradient


def _trained(loss: Value, chosen: Keys | None) -> list[Value]:
    used = [node.outputs[0] for node in needed_nodes([loss]) if node.op.name == "parameter"]
    if chosen is None:
        parameters = [value for value in used if value.node.attrs["trainable"] and value.dtype in FLOATS]
    else:
        parameters = list(dict.fromkeys(find_values(loss.graph, chosen, "parameters")))
    if not parameters:
        raise Error(f"{loss.name} has no parameter to train. Add one with graph.parameter or training.unfreeze")
    if unused := set(parameters) - set(used):
        raise Error(f"only a parameter that {loss.name} depends on can be trained, and {unused.pop()!r} is not one")
    return parameters


def _slot(parameter: Value, role: str) -> Value:
    name = f"{parameter.name.removesuffix(':0')}/{role}"
    return _state(parameter.graph, name, parameter.type.dims, computing_dtype(parameter))


def _state(graph: Graph, name: str, shape: tuple[int, ...], dtype: DType) -> Value:
    """Add zeros that an optimiser keeps between steps. A second optimiser of the graph gets its own."""
    names = itertools.chain([name], (f"{name}_{count}" for count in itertools.count(1)))
    zeros = np.broadcast_to(np.zeros((), dtype), shape)  # they take no memory
    return graph.parameter(next(each for each in names if each not in graph), zeros, trainable=False)


def _rate(learning_rate: float | Value, weights: Value) -> Any:
    return as_type(learning_rate, weights.dtype) if isinstance(learning_rate, Value) else learning_rate


def _learning_rate(given: float | Value) -> float | Value:
    if not isinstance(given, Value):
        return _setting("learning_rate", given)
    if given.shape != ():
        raise Error(f"learning_rate must be a number or a scalar Value, not {given!r}")
    return given


def _setting(name: str, number: float, below: float = math.inf) -> float:
    """Return Python's float, which takes the parameters' dtype where one of NumPy's would keep its own."""
    if not isinstance(number, numbers.Real) or not 0 <= number < below:
        bound = f" to below {below}" if below < math.inf else ""
        raise Error(f"{name} must be a number from 0{bound}, not {number!r}")
    return float(number)
