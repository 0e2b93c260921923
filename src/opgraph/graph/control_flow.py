"""Branches and loops: nodes that own subgraphs."""

from collections.abc import Callable, Sequence
from typing import Any

from opgraph.errors import Error, deep_nesting_refused
from opgraph.graph.graph import Graph
from opgraph.graph.size_values import size_value
from opgraph.graph.value import Node, Value
from opgraph.registry.table import find_op
from opgraph.shape_inference.sizes import Expression, as_symbol, symbols_of
from opgraph.shape_inference.tensor_type import TensorType


def cond(
    predicate: Value, then_branch: Callable[[], Any], else_branch: Callable[[], Any], *, name: str | None = None
) -> Any:
    """Return what one of two functions returns, by a bool scalar. A run computes only that branch.

    Each function is called once, now, and returns a Value or a tuple of them. It may use any value made before.
    """
    if not isinstance(predicate, Value):
        raise Error(f"the predicate of cond must be a Value, not {predicate!r}")
    graph = predicate.graph.innermost()
    (if_true, is_single), (if_false, _) = (_trace(graph, branch, []) for branch in (then_branch, else_branch))
    results = add_cond(graph, predicate, if_true, if_false, name=name)
    return results[0] if is_single else results


def while_loop(
    condition: Callable[..., Any], body: Callable[..., Any], initial: Sequence[Any], *, name: str | None = None
) -> tuple[Value, ...]:
    """Replace the values with `body(*values)` while `condition(*values)` is true, and return the last ones.

    The functions may use any value made before. If `body` changes a shape, it is called again
    with that size left free.
    """
    given = [value for value in initial if isinstance(value, Value)] if isinstance(initial, list | tuple) else []
    if not given:
        raise Error("while_loop needs a list of initial values, at least one of them a Value")
    graph = given[0].graph.innermost(given)
    first = [_as_value(graph, value) for value in initial]
    types = [value.type.without_values() for value in first]
    while True:
        turn, _ = _trace(graph, body, types)
        if len(turn.outputs) != len(first):
            raise Error(f"the body of while_loop takes {len(first)} values, but returns {len(turn.outputs)}")
        wider = [widened(*three) for three in zip(first, types, turn.outputs, strict=True)]
        if all(a is b for a, b in zip(wider, types, strict=True)):
            return add_while(graph, first, _trace(graph, condition, types)[0], turn, name=name)
        types = wider


def add_cond(
    graph: Graph,
    predicate: Value,
    then_branch: Graph,
    else_branch: Graph,
    *,
    name: str | None = None,
    control: Sequence[Node] = (),
) -> tuple[Value, ...]:
    """Add a cond over two finished subgraphs of `graph`, whose only inputs are the values that they captured."""
    attrs = {"then_branch": then_branch, "else_branch": else_branch}
    return graph.add(find_op("cond"), [predicate, *share_captures(then_branch, else_branch)], attrs, name, control)


def add_while(
    graph: Graph,
    initial: Sequence[Value],
    condition: Graph,
    body: Graph,
    *,
    name: str | None = None,
    control: Sequence[Node] = (),
) -> tuple[Value, ...]:
    """Add a loop over two finished subgraphs of `graph`, which each declared one input for each initial value."""
    attrs = {"condition": condition, "body": body}
    return graph.add(find_op("while_loop"), [*initial, *share_captures(condition, body)], attrs, name, control)


def share_captures(*subgraphs: Graph) -> list[Value]:
    """Give the subgraphs the same inputs: their own, and then every value that any of them captured."""
    captured = list(dict.fromkeys(value for subgraph in subgraphs for value in subgraph.captures))
    for subgraph in subgraphs:
        standing_in = [subgraph.local(value) for value in captured]
        shared = set(standing_in)
        subgraph.inputs = [value for value in subgraph.inputs if value not in shared] + standing_in
    return captured


def _trace(graph: Graph, function: Callable[..., Any], types: Sequence[TensorType]) -> tuple[Graph, bool]:
    """Return the subgraph that a function builds, and whether it returned a lone value."""
    if not callable(function):
        raise Error(f"a branch, a loop's condition and its body must be functions, and {function!r} is not one")
    with deep_nesting_refused(), graph.subgraph() as inner:
        returned = function(*map(inner.typed_input, types))
        is_single = not isinstance(returned, list | tuple)
        results = [returned] if is_single else returned
        if not results or any(result is None for result in results):
            raise Error("a branch, a loop's condition and its body must each return a value or a tuple of them")
        inner.outputs = [_as_value(inner, result) for result in results]
        inner.effects = [node for node in inner.nodes if node.has_effect]
    return inner, is_single


def _as_value(graph: Graph, given: Any) -> Value:
    if isinstance(given, Value):
        return given
    return size_value(graph, given) if isinstance(given, Expression) else graph.constant(given)


def widened(first: Value, taken: TensorType, returned: Value) -> TensorType:
    """Return `taken` if it covers what a turn returns, and else a type that does."""
    if taken.shape is None:
        return taken
    if returned.shape is not None and len(returned.shape) == len(taken.shape):
        own = symbols_of(taken.shape) - symbols_of(first.shape or ())
        if all(a == b or as_symbol(a) in own for a, b in zip(taken.shape, returned.shape, strict=True)):
            return taken
    return taken.join(returned.type)
