"""Which rules apply to which ops."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

from opgraph.graph.traversal import needed_nodes
from opgraph.graph.value import Value
from opgraph.passes import activations, convolutions, layouts, pooling, products, redundant
from opgraph.passes.fusions import fusions_from
from opgraph.passes.plan_graph import PlanGraph
from opgraph.passes.rewriting import Rule, rewrite
from opgraph.registry.schema import Op

_RULES: Mapping[str, Sequence[Rule]] = {
    **dict.fromkeys(
        ("cast", "broadcast_to", "slice", "unslice", "pad", "concat"), (redundant.same_type_is_same_value,)
    ),
    "reshape": (redundant.same_type_is_same_value, redundant.reshape_once, products.keep_leading_axes),
    "transpose": (layouts.transpose_once, layouts.transpose_before_broadcast),
    "add": (convolutions.fold_scale_or_shift, activations.leaky_or_parametric_relu),
    "subtract": (convolutions.fold_scale_or_shift, activations.leaky_or_parametric_relu),
    "multiply": (
        redundant.times_one,
        convolutions.fold_scale_or_shift,
        products.fold_scale,
        activations.swish,
        activations.hard_swish,
    ),
    "divide": (redundant.times_one, convolutions.fold_scale_or_shift, activations.hard_swish),
    "relu": (redundant.relu_once,),
    **dict.fromkeys(("maximum", "where"), (activations.leaky_or_parametric_relu,)),
    **dict.fromkeys(("conv", "max_pool", "avg_pool"), (convolutions.absorb_padding,)),
    "batch_to_space": (convolutions.dilate,),
}

# These keep results in real arithmetic only, so `exact` leaves them out. The others only move or drop work.
_INEXACT = (
    convolutions.fold_scale_or_shift,
    products.fold_scale,
    activations.swish,
    activations.hard_swish,
    activations.leaky_or_parametric_relu,
)

# Besides the elementwise ops, these do the same work on transposed operands.
_ORDER_BLIND = ("concat", "pad", "slice", "unslice", "reduce_sum", "reduce_mean", "reduce_max", "reduce_min")


def simplify(graph: PlanGraph, outputs: Sequence[Value], layout: str | None) -> list[Value]:
    """Return what stands for the outputs in the simplified graph, whose ops use `layout` if one is given."""
    pooled_twice = pooling.pooled_twice(needed_nodes(outputs))

    @cache
    def rules_for(op: Op) -> Sequence[Rule]:
        if graph.options.exact:
            rules = [rule for rule in _RULES.get(op.name, ()) if rule not in _INEXACT]
        else:
            rules = [*fusions_from(op, graph), *_RULES.get(op.name, ())]
        if op.name == "max_pool":
            rules.insert(0, partial(pooling.pool_once, names=pooled_twice))
        if op.elementwise and op.file is None:
            rules += [redundant.broadcast_implicitly, convolutions.reshape_last]
        if layout is not None and op.file is None:
            if op.elementwise or op.name in _ORDER_BLIND:
                rules.append(partial(layouts.sink_transpose, layout=layout))
            elif any(port.follows for port in op.inputs) and not op.effect:
                rules.append(partial(layouts.use_layout, layout=layout))
        return rules

    return rewrite(graph, outputs, rules_for)
