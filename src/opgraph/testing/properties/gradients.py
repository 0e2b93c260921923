"""Gradients agree with finite differences, in every dtype and with any upstreams, and so do their own gradients."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import BY_NAME, FLOAT32, FLOAT64, FLOATS, DType, name_of
from opgraph.gradients.backward import gradients
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.registry.schema import Op, Port
from opgraph.runtime.session import Session
from opgraph.testing.calls.call import Call
from opgraph.testing.properties import Doubt, Fault, NothingToCheck
from opgraph.testing.properties.devices import range_of
from opgraph.testing.properties.slopes import TOLERANCES, Slopes
from opgraph.testing.rounding import HALVES, epsilon
from opgraph.testing.running import definition_of, graph_inputs, widened

_LARGEST_FOR_SECOND_ORDER = 2000  # elements


def has_floats(op: Op) -> bool:
    return not op.effect and all(any(_may_be_float(op, port) for port in ports) for ports in (op.inputs, op.outputs))


def is_differentiable(op: Op) -> bool:
    return has_floats(op) and not op.stops_gradient and (op.gradient is not None or op.expand is not None)


def _may_be_float(op: Op, port: Port) -> bool:
    if (kind := port.type) is None:  # a shape_fn gives it
        return True
    if kind in op.attr:
        return not op.attr[kind].choices or any(BY_NAME[str(name)] in FLOATS for name in op.attr[kind].choices)
    return port.differentiable and any(dtype in FLOATS for dtype in op.dtypes.get(kind) or [BY_NAME[kind]])


def gradient_is_zero(call: Call) -> None:
    """The results stay as they are when an input moves a little, or else they jump."""
    slopes = _slopes_of_definition(call)
    for place in range(len(call.values)):
        if (at := slopes.smoothly_changed_by(place)) is not None:
            output, input_ = call.op.output_port(at, call.attrs).tag, call.op.input_port(place).tag
            advice = "Give it a gradient rule, or say `gradient: stop` if none should flow"
            raise Fault(f"it says `gradient: zero`, but {output} changes smoothly with {input_}. {advice}")


def gradients_agree(call: Call) -> None:
    graph, random = Graph(), np.random.default_rng(call.random().getrandbits(32))
    inputs, feeds = graph_inputs(call, graph, symbolic=random.random() < 0.5)
    outputs = graph.add(call.op, inputs, call.attrs)
    labels = {
        value: call.op.input_port(place).tag
        for place, value in enumerate(inputs)
        if value is not None and value.dtype in FLOATS and call.op.input_port(place).differentiable
    }
    floats = [place for place, value in enumerate(outputs) if value.dtype in FLOATS]
    if not labels or not floats:
        raise NothingToCheck
    first = _Order("gradient", call, inputs, _slopes_of_definition(call), outputs, feeds, random)
    found = first.check(floats, labels)
    is_widest = first.dtype == FLOAT64 or (first.dtype == FLOAT32 and not _takes_float64(call.op))
    if not is_widest or first.is_at_corners or range_of(call):
        return
    for given in _subsets(floats, random):
        absent = ", ".join(call.op.output_port(at, call.attrs).tag for at in floats if at not in given)
        first.check(given, labels, f", with no upstream gradient for {absent},")
    if call.size > _LARGEST_FOR_SECOND_ORDER:
        return
    sources = [*labels, *first.upstreams[: len(floats)]]
    labels |= dict.fromkeys(sources[len(labels) :], "the upstream gradient")
    fed = list(feeds)
    session = Session(graph, fed, found, device="reference", optimize=False)

    def backward(arrays: Sequence[Any]) -> list[Any]:
        return session.run(dict(zip(fed, arrays, strict=True)))

    with contextlib.suppress(NothingToCheck):
        second = _Order(
            "second-order gradient", call, fed, Slopes(backward, list(feeds.values())), found, feeds, random
        )
        second.check(range(len(found)), labels)


class _Order:
    """The gradients of some Values, beside the slopes of a function that computes those Values from `inputs`."""

    def __init__(
        self,
        title: str,
        call: Call,
        inputs: Sequence[Value | None],
        slopes: Slopes,
        outputs: Sequence[Value],
        feeds: dict[Value, Any],
        random: np.random.Generator,
    ) -> None:
        self._title, self._call, self._outputs, self._feeds, self._random = title, call, outputs, feeds, random
        self._places = {value: place for place, value in enumerate(inputs) if value is not None}
        self._slopes = slopes
        values = [*outputs, *self._places]
        self.dtype: DType = max((value.dtype for value in values if value.dtype in FLOATS), key=epsilon)
        floats = (array for array in call.values if isinstance(array, np.ndarray) and array.dtype in FLOATS)
        # Where corners cancel, as in relu(x) - relu(-x), the chain rule need not give the slope. It must be finite.
        self.is_at_corners = all((array.astype(FLOAT64) * 2 % 1 == 0).all() for array in floats)
        self.upstreams: list[Value] = []

    def check(self, given: Sequence[int], labels: dict[Value, str], how: str = "") -> list[Value]:
        """Check and return the labelled values' gradients of a weighted sum of the outputs at the given places."""
        graph, sources = self._outputs[0].graph, list(labels)
        weights = {}
        for at in given:
            self.upstreams.append(graph.typed_input(self._outputs[at].type.without_values()))
            drawn = np.asarray(self._random.uniform(-1, 1, self._slopes.results[at].shape))
            weights[at] = self._feeds[self.upstreams[-1]] = drawn.astype(self._outputs[at].dtype)
        how = f" in {name_of(self.dtype)}{how}"
        try:
            found = gradients([self._outputs[at] for at in given], sources, self.upstreams[-len(given) :])
            claims = Session(graph, list(self._feeds), found, device="reference", optimize=False).run(self._feeds)
        except Exception as error:
            raise Fault(f"the {self._title}{how} raises {type(error).__name__}: {error}") from error
        for source, claim in zip(sources, claims, strict=True):
            subject, x = f"the {self._title} for {labels[source]}{how}", self._feeds[source]
            if (claim.dtype, claim.shape) != (x.dtype, x.shape):
                raise Fault(f"{subject} is {claim.dtype}{list(claim.shape)}, unlike its input")
            if self.is_at_corners and np.isfinite(claim).all():
                continue
            place, tolerance = self._places[source], TOLERANCES[self.dtype]
            if slopes := self._slopes.contradiction(place, claim, weights, tolerance, self._random):
                detail = "gives the slope {:.6g} in a random direction, and finite differences {:.6g}".format(*slopes)
                raise (Doubt if self.dtype in HALVES else Fault)(f"{subject} {detail}{range_of(self._call)}")
        return found


def _takes_float64(op: Op) -> bool:
    kinds = [port.type or "" for port in (*op.inputs, *op.outputs) if port.differentiable]
    return "float32" not in kinds and all(FLOAT64 in each or FLOAT32 not in each for each in op.dtypes.values())


def _subsets(places: Sequence[int], random: np.random.Generator) -> Iterator[Sequence[int]]:
    """Yield the outputs that have an upstream gradient: one alone, and all but one, for a random few."""
    sizes = {1, len(places) - 1} - {0, len(places)}
    subsets = [subset for size in sorted(sizes) for subset in itertools.combinations(places[:8], min(size, 7))]
    return (subsets[at] for at in random.permutation(len(subsets))[:2])


def _slopes_of_definition(call: Call) -> Slopes:
    """The definition computes in float64 if it can, whatever the op allows."""
    for each in widened(call, dict.fromkeys(FLOATS, FLOAT64)), call:
        with contextlib.suppress(Exception):
            return Slopes(definition_of(each, call.full_attrs), each.values)
    raise NothingToCheck
