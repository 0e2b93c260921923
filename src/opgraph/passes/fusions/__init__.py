"""Rules that recognise a fused op in the several ops that a framework wrote for it.

Each module here that has the name of an op holds that op's `RULES`, by the op at which they start. Where that
op is a common one, `NEEDS` names rarer ones, and a graph that has none of those is not searched.
"""

import importlib
import pkgutil
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from opgraph.passes.plan_graph import PlanGraph
from opgraph.passes.rewriting import Rule
from opgraph.registry.schema import Op
from opgraph.registry.table import find_op


class _Fusion(NamedTuple):
    fused: Op
    rules: Mapping[Op, Sequence[Rule]]
    needs: frozenset[Op]


@cache
def _fusions() -> list[_Fusion]:
    modules = {name: importlib.import_module(f"{__name__}.{name}") for _, name, _ in pkgutil.iter_modules(__path__)}
    return [
        _Fusion(
            find_op(fused),
            {find_op(start): rules for start, rules in module.RULES.items()},
            frozenset(map(find_op, getattr(module, "NEEDS", module.RULES))),
        )
        for fused, module in modules.items()
        if hasattr(module, "RULES")
    ]


def fusion_rules(graph: PlanGraph) -> Mapping[Op, Collection[Rule]]:
    """Return the rules that start at each op, for the fused ops that the device would not just expand again."""
    present = {node.op for node in graph.nodes}
    found: dict[Op, dict[Rule, None]] = {}
    for fused, starts, needs in _fusions():
        if graph.has_fused_kernel(fused) and needs & present:
            for start, rules in starts.items():
                found.setdefault(start, {}).update(dict.fromkeys(rules))
    return found
