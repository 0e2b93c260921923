"""Which rules apply to which ops."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Value
from opgraph.passes import (
    activations,
    convolutions,
    integer_products,
    layouts,
    pooling,
    products,
    redundant,
    rotary,
    shrinking,
    transposed_products,
)
from opgraph.passes.fusions import fusion_rules
from opgraph.passes.plan_graph import PlanGraph
from opgraph.passes.rewriting import Rule, rewrite
from opgraph.registry.schema import Op
from opgraph.registry.table import find_op

_RULES: Mapping[str, Sequence[Rule]] = {
    "reshape": (redundant.reshape_once, products.keep_leading_axes),
    "transpose": (layouts.transpose_once, layouts.transpose_before_broadcast, transposed_products.swap_factors),
    "add": (
        redundant.plus_zero,
        rotary.rotate_halves,
        convolutions.fold_scale_or_shift,
        activations.leaky_or_parametric_relu,
    ),
    "subtract": (convolutions.fold_scale_or_shift, activations.leaky_or_parametric_relu),
    "multiply": (
        redundant.times_one,
        convolutions.fold_scale_or_shift,
        products.fold_scale,
        activations.swish,
        activations.hard_swish,
    ),
    "divide": (redundant.times_one, convolutions.fold_scale_or_shift, activations.hard_swish),
    "power": (redundant.times_one,),
    "relu": (redundant.relu_once,),
    "maximum": (activations.leaky_or_parametric_relu,),
    "where": (redundant.choose_once, activations.leaky_or_parametric_relu),
    "cast": (redundant.cast_there_and_back,),
    "matmul": (integer_products.whole_sums, integer_products.scaled_sums, transposed_products.flip_factors),
    "conv": (convolutions.absorb_padding, integer_products.whole_sums, integer_products.scaled_sums),
    "max_pool": (convolutions.absorb_padding,),
    "avg_pool": (convolutions.absorb_padding, shrinking.pool_first),
    "batch_to_space": (convolutions.dilate,),
}

# These keep results in real arithmetic only, so `exact` leaves them out. The others only move or drop work.
_INEXACT = (
    redundant.plus_zero,
    convolutions.fold_scale_or_shift,
    products.fold_scale,
    integer_products.scaled_sums,
    shrinking.pool_first,
    activations.swish,
    activations.hard_swish,
    activations.leaky_or_parametric_relu,
)


@cache
def _rules() -> Mapping[Op, Sequence[Rule]]:
    return {find_op(name): rules for name, rules in _RULES.items()}


def simplify(graph: PlanGraph, outputs: Sequence[Value], layout: str | None) -> list[Value]:
    """Return what stands for the outputs in the simplified graph, whose ops use `layout` if one is given."""
    nodes = needed_nodes(outputs)
    pooled_twice, skipping = pooling.pooled_twice(nodes), shrinking.skipping_alike(nodes, outputs)
    fusions = fusion_rules(graph)

    @cache
    def rules_for(op: Op) -> Sequence[Rule]:
        if graph.options.exact:
            rules = [rule for rule in _rules().get(op, ()) if rule not in _INEXACT]
        else:
            rules = [*fusions.get(op, ()), *_rules().get(op, ())]
        if op.name == "max_pool":
            rules.insert(0, partial(pooling.pool_once, names=pooled_twice))
        if op.name == "conv":
            rules.append(partial(shrinking.skip_unread_pixels, names=skipping))
        if op.elementwise and op.file is None:
            rules += [redundant.broadcast_implicitly, convolutions.reshape_last]
        if layout is not None and op.file is None:
            if op.elementwise or op.has("order_blind"):
                rules.append(partial(layouts.sink_transpose, layout=layout))
            elif any(port.follows for port in op.inputs) and not op.effect:
                rules.append(partial(layouts.use_layout, layout=layout))
        return rules

    return rewrite(graph, outputs, rules_for)
