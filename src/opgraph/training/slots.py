"""The state that an optimiser keeps between steps."""

import itertools

import numpy as np

from opgraph.dtypes import DType
from opgraph.gradients.parts import computing_dtype
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value


def new_slot(parameter: Value, role: str) -> Value:
    """Add zeros of a parameter's shape."""
    name = f"{parameter.name.removesuffix(':0')}/{role}"
    return new_state(parameter.graph, name, parameter.type.dims, computing_dtype(parameter))


def new_state(graph: Graph, name: str, shape: tuple[int, ...], dtype: DType) -> Value:
    """Add zeros. A second optimiser of the graph gets its own."""
    names = itertools.chain([name], (f"{name}_{count}" for count in itertools.count(1)))
    zeros = np.broadcast_to(np.zeros((), dtype), shape)  # they take no memory
    return graph.parameter(next(each for each in names if each not in graph), zeros, trainable=False)
