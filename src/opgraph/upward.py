"""The only calls from a lower layer into a higher one. Each imports its target on first use."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from opgraph.graph.graph import Graph
    from opgraph.graph.value import Value
    from opgraph.registry.schema import Op
    from opgraph.runtime.session import Session


def run_now(op: Op, inputs: Sequence[Any], attrs: Mapping[str, Any], name: str | None) -> tuple[Any, ...]:
    from opgraph.runtime import eager

    return eager.run_now(op, inputs, attrs, name)


def save(graph: Graph, path: str | os.PathLike[str]) -> None:
    from opgraph.storage import writer

    writer.save(graph, path)


def reduce_graph(graph: Graph) -> Any:
    from opgraph.storage import pickling

    return pickling.reduce_graph(graph)


def reduce_value(value: Value) -> Any:
    from opgraph.storage import pickling

    return pickling.reduce_value(value)


def reduce_session(session: Session) -> Any:
    from opgraph.storage import pickling

    return pickling.reduce_session(session)


def mime_bundle(graph: Graph) -> Any:
    from opgraph.drawing import notebook

    return notebook.mime_bundle(graph)
