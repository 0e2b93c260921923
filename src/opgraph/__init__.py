"""A graph-based operator registry: build graphs, or import frozen TensorFlow ones, and run them on oneDNN or cuDNN."""

import importlib as _importlib
import typing as _typing

from opgraph import ops, training
from opgraph.errors import Error, RuleError
from opgraph.exporters.exporting import export
from opgraph.gradients.backward import gradients
from opgraph.graph.control_flow import cond, while_loop
from opgraph.graph.graph import Graph
from opgraph.graph.rewriting import rewrite
from opgraph.graph.value import Value
from opgraph.loading import load
from opgraph.options import Limits
from opgraph.queries import evaluate, infer, schemas
from opgraph.runtime.eager import eager
from opgraph.runtime.session import Session
from opgraph.user_ops import load_ops

__all__ = [
    "Error",
    "Graph",
    "Limits",
    "RuleError",
    "Session",
    "Value",
    "cond",
    "eager",
    "evaluate",
    "export",
    "gradients",
    "infer",
    "load",
    "load_ops",
    "ops",
    "rewrite",
    "schemas",
    "training",
    "while_loop",
]

if _typing.TYPE_CHECKING:
    from opgraph import testing as testing
else:

    def __getattr__(name: str) -> _typing.Any:
        if name != "testing":
            raise AttributeError(f"module 'opgraph' has no attribute {name!r}")
        return _importlib.import_module("opgraph.testing")  # on first use, since it needs the `check` extra
