"""Short chains of ops on hard numbers, for which Grappler's rewrites decide the result."""

from typing import NamedTuple

import numpy as np

import opgraph as og
from graphdefs import GraphDef
from tensorflow_oracle.drawing import Draw

_FLOAT, _INT = np.dtype("float32"), np.dtype("int32")
_SHAPE = (2, 4, 4, 3)
_FUNCTIONS = (
    *("Abs", "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Ceil", "Elu", "Erf", "Exp", "Expm1", "Floor"),
    *("Identity", "Log", "Log1p", "Neg", "Reciprocal", "Relu", "Relu6", "Rint", "Rsqrt", "Selu", "Sigmoid", "Sign"),
    *("Sinh", "Softmax", "Softplus", "Softsign", "Sqrt", "Square", "Tanh", *("Exp", "Log", "Sigmoid", "Softmax") * 2),
)
_ARITHMETIC = ("AddV2", "Sub", "Mul", "RealDiv", "Pow", "Maximum", "Minimum")
_NUMBERS = (1, 1, 1, 0.5, -0.5, 2, -1, 3, 255, 1e8, -1e8)


class Chain(NamedTuple):
    graph_def: GraphDef
    feeds: dict
    outputs: list

    def __str__(self):
        def text(node):
            value = node.attr["value"].tensor.tensor_content if node.op == "Const" else b""
            is_float = value and node.attr["dtype"].type == 1
            return f"{node.name}({np.frombuffer(value, _FLOAT)[0] if is_float else ', '.join(node.input)})"

        return f"{' '.join(map(text, self.graph_def.message.node))} -> {self.outputs}"


def draw_chain(seed):
    d, g = Draw("chain", seed), GraphDef()
    scale = d.choice([1e-9, 1, 1, 30, 200])
    x = np.where(d.rng.random(_SHAPE) < 0.05 * d.chance(0.2), np.nan, d.rng.normal(0, scale, _SHAPE))
    tensors = [g.placeholder("x", _SHAPE)]
    for _ in range(d.int(1, 3)):
        tensors.append(_step(d, g, tensors[-1]))
    last = _ending(d, g, tensors[-1])
    outputs = [last, d.choice(tensors[1:])] if d.chance(0.2) else [last]
    if d.chance(0.8):  # as in most exported graphs
        outputs = [g.node("Identity", name, T=_dtype_of(name)) for name in outputs]
    return Chain(g, {"x": x.astype(_FLOAT)}, outputs)


def _dtype_of(name):
    return {"ArgMax": _INT, "ArgMin": _INT, "LogicalNot": np.dtype(bool)}.get(name.partition("_")[0], _FLOAT)


def _step(d, g, x):
    if d.chance(0.6):
        return g.node(d.choice(_FUNCTIONS), x, T=_FLOAT)
    op, constant = d.choice(_ARITHMETIC), np.full(d.choice([(), (), _SHAPE[-1:]]), d.choice(_NUMBERS), _FLOAT)
    return g.node(op, *((constant, x) if op != "Pow" and d.chance(0.3) else (x, constant)), T=_FLOAT)


def _ending(d, g, x):
    match d.choice(["none", "none", "position", "reduction", "pooling", "negation"]):
        case "position":
            return g.node(d.choice(["ArgMax", "ArgMin"]), x, 3, T=_FLOAT, output_type=_INT)
        case "reduction":
            return g.node(d.choice(["Max", "Min"]), x, [3], T=_FLOAT)
        case "pooling":
            return g.node("MaxPool", x, T=_FLOAT, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
        case "negation":
            return g.node("LogicalNot", g.node(d.choice(["Less", "GreaterEqual", "Equal"]), x, 0.5, T=_FLOAT))
    return x


def run_chain(chain, *, rewrites):
    graph = chain.graph_def.load()
    for node in () if rewrites else graph.nodes:
        node.source_op = ""
    return og.Session(graph, list(chain.feeds), chain.outputs, optimize=False).run(chain.feeds)


def are_close(ours, theirs):
    """Each element is judged by itself, so that a 0 for 1e-9 counts."""
    return all(np.allclose(a, b, rtol=1e-3, atol=1e-30, equal_nan=True) for a, b in zip(ours, theirs, strict=True))
