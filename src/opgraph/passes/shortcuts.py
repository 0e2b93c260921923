"""Ops that a plan can often do without, though their operands are not all constant."""

from collections.abc import Callable, Mapping, Sequence

from opgraph.graph.value import Value

# By op: `shortcut(plan_graph, *inputs, **attrs)` returns the node's results, or None to have it added as usual.
SHORTCUTS: Mapping[str, Callable[..., Sequence[Value] | None]] = {}
