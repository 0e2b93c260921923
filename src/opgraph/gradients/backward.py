"""The backward walk: from results to the values that they depend on, one rule at a time."""

from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from opgraph import ops
from opgraph.dtypes import COMPLEX, FLOATS
from opgraph.errors import Error
from opgraph.gradients.expanding import expand_in_place
from opgraph.gradients.parts import as_type, shapes_differ, sum_like, zeros_like
from opgraph.gradients.reduction import log_of_softmax
from opgraph.graph.graph import Graph
from opgraph.graph.keys import Keys, as_keys
from opgraph.graph.literals import as_array
from opgraph.graph.value import Node, Value
from opgraph.registry import dispatch
from opgraph.registry.inference import node_title
from opgraph.shape_inference.truth import NotKnownYet


def gradients(
    y: Value | Sequence[Value],
    xs: Keys,
    upstream: Value | ArrayLike | Sequence[Value | ArrayLike | None] | None = None,
) -> list[Value]:
    """Add nodes for the gradient of `sum(y * upstream)` with respect to each of `xs`, and return them in order.

    `upstream` has the shape of y, and is optional for a scalar. For a list of ys it is a list too, and their gradients
    add up. An x that y does not depend on gets zeros. The results are ordinary Values, so they have gradients too.
    """
    ys, upstreams = _paired(y, upstream)
    graph = ys[0].graph.innermost(ys)
    sources = [_named(x, graph) if isinstance(x, str) else x for x in as_keys(xs, "xs")]
    for value in (*ys, *sources):
        _check_differentiable(value, graph)
    walk = _Walk(sources)
    walk.enter(_history(ys))
    for value, given in zip(ys, upstreams, strict=True):
        if walk.reaches(value):
            walk.add(value, _seed(value, given, graph))
        else:
            _check_upstream(value, given)
    walk.finish()
    return [walk.total(x) if walk.has_gradient(x) else zeros_like(x) for x in sources]


class _Walk:
    def __init__(self, sources: Sequence[Value]) -> None:
        self._sources = frozenset(map(_original, sources))
        self._varying = set(self._sources)  # the values that change when a source does
        self._totals: dict[Value, Value] = {}
        self._pending: list[Node] = []

    def enter(self, nodes: Iterable[Node]) -> None:
        """Queue those of the nodes, given in running order, that a gradient can flow through."""
        for node in nodes:
            if not node.op.stops_gradient and any(map(self.reaches, node.inputs)):
                self._varying.update(
                    value for value in node.outputs if value.dtype is None or value.dtype in FLOATS + COMPLEX
                )
                self._pending.append(node)

    def reaches(self, value: Value | None) -> bool:
        return value is not None and _original(value) in self._varying

    def has_gradient(self, value: Value) -> bool:
        return _original(value) in self._totals

    def total(self, value: Value) -> Value:
        return self._totals[_original(value)]

    def add(self, value: Value, gradient: Value) -> None:
        self._totals[_original(value)] = self.total(value) + gradient if self.has_gradient(value) else gradient

    def finish(self) -> None:
        while self._pending:
            node = self._pending.pop()
            upstreams = [self._totals.get(value) for value in node.outputs]
            if all(upstream is None for upstream in upstreams):
                continue
            with node.graph.innermost().labelled(node.name.removesuffix("/gradient") + "/gradient"):
                try:
                    self._step(node, upstreams)
                except NotKnownYet:
                    advice = "Declare the shapes of the graph's inputs"
                    raise Error(f"{_title(node)}: its gradient needs sizes that only a run gives. {advice}") from None

    def _step(self, node: Node, upstreams: Sequence[Value | None]) -> None:
        if (softmax := self._softmax_under_log(node)) is not None:
            # The two rules in turn would divide by a probability that may have underflowed to 0.
            (p,), dy = softmax.outputs, self.total(node.outputs[0])
            self.add(softmax.input(0), _fitted(log_of_softmax(softmax, ops.reshape(dy, ops.shape_of(p))), softmax, 0))
        elif node.op.gradient is not None:
            for place, entry in enumerate(_entries(node, upstreams)):
                if self.reaches(node.inputs[place]) and (gradient := entry() if callable(entry) else entry) is not None:
                    self.add(node.input(place), _fitted(gradient, node, place))
        elif node.op.expand is not None:
            nodes, results = expand_in_place(node)
            self.enter(nodes)
            for result, upstream in zip(results, upstreams, strict=True):
                if upstream is not None and self.reaches(result):
                    self.add(result, upstream)
        else:
            advice = "To treat its results as constants, pass them through ops.stop_gradient"
            raise Error(f"{_title(node)} has no gradient, and lies between y and an x. {advice}")

    def _softmax_under_log(self, node: Node) -> Node | None:
        """Return the softmax whose logarithm a node takes, unless a gradient is wanted for what lies between them."""
        if node.op.name != "log":
            return None
        value = node.input(0)
        while value not in self._sources and value.node.op.name in ("identity", "reshape"):
            value = value.node.input(0)
        return value.node if value not in self._sources and value.node.op.name == "softmax" else None


def _title(node: Node) -> str:
    return node_title(node.attrs["source_op"] if node.op.name == "untranslated" else node.op.name, node.name)


def _original(value: Value) -> Value:
    """Return the value of an enclosing graph that a subgraph's input stands for, or else the value itself."""
    while value.node.op.name == "input":
        outer = next((outer for outer, inner in value.graph.captures.items() if inner is value), None)
        if outer is None:
            break
        value = outer
    return value


def _lineage(graph: Graph) -> list[Graph]:
    graphs = [graph]
    while (parent := graphs[-1].parent) is not None:
        graphs.append(parent)
    return graphs


def _named(name: str, graph: Graph) -> Value:
    graphs = _lineage(graph)
    return next((each for each in graphs if name in each), graphs[-1])[name]


def _history(ys: Sequence[Value]) -> list[Node]:
    """Return the nodes that the ys depend on, in running order, with those of enclosing graphs first."""
    seen: set[Node] = set()
    pending = list(ys)
    while pending:
        node = _original(pending.pop()).node
        if node not in seen:
            seen.add(node)
            pending += [value for value in node.inputs if value is not None]
    return sorted(seen, key=lambda node: (len(_lineage(node.graph)), node.position))


def _paired(y: Any, upstream: Any) -> tuple[list[Value], list[Any]]:
    if isinstance(y, Value):
        return [y], [upstream]
    if not isinstance(y, list | tuple) or not y or not all(isinstance(value, Value) for value in y):
        raise Error(f"gradients needs y to be a Value of a graph, or a list of them, not a {type(y).__name__}")
    upstreams = [None] * len(y) if upstream is None else upstream
    if not isinstance(upstreams, list | tuple) or len(upstreams) != len(y):
        raise Error(f"y is a list of {len(y)}, so upstream must be a list of {len(y)} too")
    return list(y), list(upstreams)


def _check_differentiable(value: Value, graph: Graph) -> None:
    if value.graph not in _lineage(graph):
        raise Error(f"{value.name} belongs to another graph than y, or to a branch or loop that has ended")
    if value.type.is_list or value.dtype is None or value.dtype not in FLOATS:
        raise Error(f"only tensors of floats have gradients, and {value.name} is {value.type}")


def _check_upstream(y: Value, given: Any) -> None:
    if given is None and y.shape:
        raise Error(f"{y.name} is {y.type} and not a scalar: pass upstream=, or reduce it first")
    shape = None if given is None else (given if isinstance(given, Value) else as_array(given)).shape
    if shapes_differ(shape, y.shape):
        raise Error(f"upstream must have the shape of {y.name}, which is {y.type}, but it has {shape}")


def _seed(y: Value, given: Any, graph: Graph) -> Value:
    _check_upstream(y, given)
    if given is None:
        one = graph.constant(1.0, y.dtype)
        return one if y.shape == () else ops.reshape(one, ops.shape_of(y))
    seed = as_type(graph.local(given), y.dtype) if isinstance(given, Value) else graph.constant(given, y.dtype)
    return seed if y.shape is not None and seed.shape == y.shape else required_shape(seed, ops.shape_of(y), "upstream")


def required_shape(x: Value, shape: Value, label: str) -> Value:
    """Return x, or fail a run in which it has other sizes. A broadcast alone would stretch it, a reshape refold it."""
    with x.graph.innermost().labelled(label):
        return ops.reshape(ops.broadcast_to(ops.broadcast_to(x, shape), ops.shape_of(x)), shape)


def _entries(node: Node, upstreams: Sequence[Value | None]) -> Sequence[Any]:
    returned = dispatch.gradient(node.op)(node, *upstreams)
    entries = returned if isinstance(returned, list | tuple) else [returned]
    if len(entries) != len(node.inputs):
        counts = f"{len(entries)} gradients for {len(node.inputs)} inputs"
        raise Error(f"{_title(node)}: its rule {node.op.gradient} returned {counts}")
    return entries


def _fitted(gradient: object, node: Node, place: int) -> Value:
    """Give a rule's result the type of the input that it is for."""
    x, tag = node.input(place), node.op.input_port(place).tag
    if not isinstance(gradient, Value):
        raise Error(f"{_title(node)}: its gradient for {tag} is a {type(gradient).__name__}, and not a Value")
    if node.op.elementwise and len(node.inputs) > 1:
        gradient = sum_like(gradient, x)
    if shapes_differ(gradient.shape, x.shape):
        raise Error(f"{_title(node)}: its gradient for {tag} is {gradient.type}, but {tag} is {x.type}")
    if x.shape is not None and gradient.shape != x.shape:
        gradient = ops.reshape(gradient, ops.shape_of(x))  # only tells inference the sizes; a plan drops it
    return as_type(gradient, x.dtype)
