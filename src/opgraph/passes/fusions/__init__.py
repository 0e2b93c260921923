"""Rules that recognise a fused op in the several ops that a framework wrote for it.

Each module here that has the name of an op holds that op's `RULES`, by the op at which they start.
"""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from functools import cache

from opgraph.passes.plan_graph import PlanGraph
from opgraph.passes.rewriting import Rule
from opgraph.registry.schema import Op
from opgraph.registry.table import find_op


@cache
def _rules() -> Mapping[Op, Mapping[Op, Sequence[Rule]]]:
    modules = {name: importlib.import_module(f"{__name__}.{name}") for _, name, _ in pkgutil.iter_modules(__path__)}
    return {
        find_op(fused): {find_op(start): rules for start, rules in module.RULES.items()}
        for fused, module in modules.items()
        if hasattr(module, "RULES")
    }


def fusions_from(op: Op, graph: PlanGraph) -> list[Rule]:
    """Return the rules that start at an op, for the fused ops that the device would not just expand again."""
    found = (rule for fused, rules in _rules().items() if graph.has_fused_kernel(fused) for rule in rules.get(op, ()))
    return list(dict.fromkeys(found))
