"""Rules that recognise a fused op in the several ops that a framework wrote for it. Each op has its own file."""

from collections.abc import Mapping, Sequence

from opgraph.passes.fusions import attention, gelu, layer_norm
from opgraph.passes.plan_graph import PlanGraph
from opgraph.passes.rewriting import Rule
from opgraph.registry.schema import Op
from opgraph.registry.table import find_op

# For each fused op, its rules by the op at which they start.
_RULES: Mapping[str, Mapping[str, Sequence[Rule]]] = {
    "attention": attention.RULES,
    "gelu": gelu.RULES,
    "layer_norm": layer_norm.RULES,
}


def fusions_from(op: Op, graph: PlanGraph) -> list[Rule]:
    """Return the rules that start at an op, for the fused ops that the device would not just expand again."""
    return [
        rule
        for fused, rules in _RULES.items()
        if graph.has_fused_kernel(find_op(fused))
        for rule in rules.get(op.name, ())
    ]
