"""A graph-based operator registry: build graphs, or import frozen TensorFlow ones, and run them on oneDNN or cuDNN."""

import importlib as _importlib
import typing as _typing

from opgraph import ops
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
    from opgraph import training
else:

    def __getattr__(name: str) -> _typing.Any:
        """Import on first use what running a model does not need. `testing` also needs the `check` extra."""
        if name not in ("testing", "training"):
            raise AttributeError(f"module 'opgraph' has no attribute {name!r}")
        return _importlib.import_module(f"opgraph.{name}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
