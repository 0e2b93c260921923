"""Branches and loops, as If and Loop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from opgraph.dtypes import BOOL, INT64
from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.tensor import Operand, Tensor, TensorList
from opgraph.exporters.onnx.translator import Translator
from opgraph.graph.graph import Graph
from opgraph.shape_inference.sizes import Shape, fresh
from opgraph.shape_inference.tensor_type import TensorType

Function = Callable[..., Sequence[Any]]


@maps("cond", to="If")
def cond(t: Translator, predicate: Tensor, *operands: Operand, then_branch: Graph, else_branch: Graph) -> list[Any]:
    return branch(t, predicate, lambda: t.inline(then_branch, operands), lambda: t.inline(else_branch, operands))


@maps("while_loop", to="Loop")
def while_loop(t: Translator, *operands: Operand, condition: Graph, body: Graph) -> list[Any]:
    initial, rest = operands[: len(body.outputs)], operands[len(body.outputs) :]
    return loop(t, initial, lambda *xs: t.inline(condition, xs + rest), lambda *xs: t.inline(body, xs + rest))


def branch(t: Translator, predicate: Tensor, if_true: Function, if_false: Function) -> list[Any]:
    """Write an If, whose branches the functions write."""
    if predicate.array is not None:
        return list(if_true() if predicate.array else if_false())
    with t.scope() as then_scope:
        firsts = if_true()
    with t.scope() as else_scope:
        seconds = if_false()
    kinds = [_covering(t, first, second) for first, second in zip(firsts, seconds, strict=True)]
    with t.scope(then_scope):
        then_body = t.body([], _flattened(firsts, kinds))
    with t.scope(else_scope):
        else_body = t.body([], _flattened(seconds, kinds))
    types = [x.type for x in _flattened(kinds, kinds)]
    return _assembled(t, t.nest("If", [predicate], types, then_branch=then_body, else_branch=else_body), kinds)


def loop(t: Translator, initial: Sequence[Operand], condition: Function, step: Function) -> list[Any]:
    """Write a Loop. `step` is written again until the types that it takes cover those that it gives.

    What it hands on unchanged is not carried, and so stays a constant if it was one.
    """
    carried: dict[int, Operand] = {}  # by place, something of the kind that each turn takes

    def state(tensors: Sequence[Tensor]) -> list[Any]:
        found = dict(zip(carried, _assembled(t, tensors, list(carried.values())), strict=True))
        return [found.get(place, x) for place, x in enumerate(initial)]

    while True:
        kinds = list(carried.values())
        with t.scope() as scope:
            inputs = [t.tensor(x.type) for x in _flattened(kinds, kinds)]
            taken = state(inputs)
            given = step(*taken)
        changed = [place for place, (a, b) in enumerate(zip(taken, given, strict=True)) if not _is_same(a, b)]
        places = sorted({*carried, *changed} or {0})  # a Loop must carry something
        wider = {place: _covering(t, carried.get(place, initial[place]), given[place]) for place in places}
        if all(
            place in carried and _description(t, carried[place]) == _description(t, wider[place]) for place in places
        ):
            break
        carried = wider
    with t.scope(scope):
        counters = [t.tensor(TensorType(dtype, ())) for dtype in (INT64, BOOL)]
        results = _flattened([given[place] for place in carried], kinds)
        body = t.body([*counters, *inputs], [*condition(*given), *results])
    operands = [None, *condition(*initial), *_flattened([initial[place] for place in carried], kinds)]
    return state(t.nest("Loop", operands, [x.type for x in inputs], body=body))


def repeat(t: Translator, count: Tensor, initial: Sequence[Operand], step: Function) -> list[Any]:
    """Write a Loop of `count` turns, whose `step` takes the number of the turn first."""
    first = [t.constant(0), *initial]
    return loop(t, first, lambda turn, *_: [turn < count], lambda turn, *xs: [turn + 1, *step(turn, *xs)])[1:]


def _is_same(a: Operand, b: Operand) -> bool:
    return a is b or (isinstance(a, Tensor) and isinstance(b, Tensor) and (a.wire, a.order) == (b.wire, b.order))


def _description(t: Translator, kind: Operand) -> tuple[Any, ...]:
    sizes = kind.type.shape and [size if t.sizes.knows(size) else None for size in kind.type.shape]
    return (sizes, kind.stated_shape, kind.growable, kind.is_blank) if isinstance(kind, TensorList) else (sizes,)


def _covering(t: Translator, a: Operand, b: Operand) -> Operand:
    """Return a stand-in like `a`, whose type covers both. A size that the open body does not know stands for any."""
    if isinstance(a, TensorList) and isinstance(b, TensorList):
        shapes = [x.type.shape for x in (a, b) if not x.is_blank] or [a.type.shape, b.type.shape]
        return replace(
            a,
            type=replace(a.type, shape=_joined(t, shapes)),
            stated_shape=a.stated_shape if a.stated_shape is b.stated_shape else None,
            growable=a.growable or b.growable,
            is_blank=a.is_blank and b.is_blank,
            rows=None,
        )
    assert isinstance(a, Tensor)
    shape = _joined(t, [a.type.shape, b.type.shape])
    return replace(a, type=TensorType(a.dtype, shape), order=None if shape is None else a.order)


def _joined(t: Translator, shapes: Sequence[Shape | None]) -> Shape | None:
    known = [shape for shape in shapes if shape is not None]
    if len(known) < len(shapes) or len(set(map(len, known))) > 1:
        return None
    columns = zip(*known, strict=True)
    return tuple(size if set(rest) <= {size} and t.sizes.knows(size) else fresh() for size, *rest in columns)


def _flattened(operands: Sequence[Operand], kinds: Sequence[Operand]) -> list[Tensor]:
    """Return the tensors that cross into or out of a body, each with its axes in the order of its kind."""
    tensors = []
    for x, kind in zip(operands, kinds, strict=True):
        if isinstance(x, TensorList):
            tensors += [x.written, replace(x.slots, type=TensorType(INT64, (fresh(),)))]
        else:
            tensors.append(replace(x, type=x.type.without_values()).transposed(getattr(kind, "order", None)))
    return tensors


def _assembled(t: Translator, tensors: Sequence[Tensor], kinds: Sequence[Operand]) -> list[Any]:
    """Undo `_flattened`."""
    parts: Iterator[Tensor] = iter(tensors)

    def typed(x: Tensor) -> Tensor:
        shape = x.type.shape and tuple(size if t.sizes.knows(size) else fresh() for size in x.shape)
        return t.sizes.typed(x, TensorType(x.dtype, shape))

    return [
        replace(kind, written=next(parts), slots=typed(next(parts)))
        if isinstance(kind, TensorList)
        else kind.restored(typed(next(parts)))
        for kind in kinds
    ]
