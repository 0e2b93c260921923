"""Which rewrites apply to which of TensorFlow's ops."""

from collections.abc import Callable, Collection, Mapping, Sequence

from opgraph.graph.value import Node, Value
from opgraph.importers.grappler import arithmetic, extremes
from opgraph.importers.grappler.view import Call, View

_RULES: Mapping[str, Sequence[Callable[[View, Call], Value | None]]] = {
    "Log": (arithmetic.log_softmax, arithmetic.log1p),
    "Sub": (arithmetic.merged_constants, arithmetic.expm1),
    **dict.fromkeys(("Add", "AddV2", "Mul"), (arithmetic.merged_constants,)),
    **dict.fromkeys(("Div", "RealDiv"), (arithmetic.times_reciprocal,)),
    "Pow": (arithmetic.root,),
    "LogicalNot": (arithmetic.opposite_comparison,),
    **dict.fromkeys(("ArgMax", "ArgMin"), (extremes.position_ahead,)),
    **dict.fromkeys(("Max", "Min"), (extremes.reduction_ahead,)),
    **dict.fromkeys(("MaxPool", "MaxPoolV2", "MaxPool3D"), (extremes.pooling_ahead,)),
}


def rewritten(nodes: list[Node], outputs: Sequence[Value], fed: Collection[Value]) -> list[Node]:
    """Return nodes that give the same Values, as TensorFlow would compute them. A plan drops those left unread."""
    if not any(node.source_op in _RULES for node in nodes):
        return nodes
    view = View(nodes, outputs, fed)
    for node in nodes:
        if (better := _first_match(view, node)) is None:
            view.keep(node)
        else:
            view.substitute(node, better)
    return view.nodes


def _first_match(view: View, node: Node) -> Value | None:
    call = view.call(node) if node.source_op in _RULES else None
    # Grappler first folds constants, as they are written.
    if call is None or all(map(view.is_constant, call.inputs)):
        return None
    return next((value for rule in _RULES[call.op] if (value := rule(view, call)) is not None), None)
