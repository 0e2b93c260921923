"""Pickles graphs and sessions as flat data, so that a deep graph needs no deep recursion."""

import copyreg
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any

from opgraph.dtypes import Array
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.options import Options
from opgraph.runtime.resources import open_device
from opgraph.runtime.session import Session
from opgraph.runtime.state import State
from opgraph.storage.decoding import NO_LIMITS, Decoder
from opgraph.storage.encoding import Record, Reference, encode, reference

Reduced = tuple[Callable[..., Any], tuple[Any, ...]]


def reduce_graph(graph: Graph) -> Reduced:
    return _graph, tuple(encode(graph))


def reduce_value(value: Value) -> Reduced:
    return _value, (value.graph, reference(value))


def reduce_session(session: Session) -> tuple[Any, ...]:
    """Plans are left behind: the machine that unpickles the session makes its own."""
    device = session._resources.device
    settings = {field.name: getattr(device.options, field.name) for field in fields(Options)} | {"device": device.name}
    lists = (session.inputs, session.outputs, session._updates, session._updates.values())
    return (
        _session,
        (session.state, [list(map(reference, values)) for values in lists], settings),
        {"_seeded_runs": session._seeded_runs},
    )


def _reduce_state(state: State) -> Reduced:
    state = state.snapshot()
    changed = [(reference(parameter), state.on_host(parameter)) for parameter in state._stored]
    return _state, (state.graph, changed, state._device.name, state._device.options)


# As an object of its own in the pickle, a state is still shared by the sessions that are pickled together.
copyreg.pickle(State, _reduce_state)


def _graph(document: Record, tensors: Mapping[str, Array]) -> Graph:
    return Decoder(tensors, NO_LIMITS).graph(document)


def _value(graph: Graph, place: Reference) -> Value:
    return graph.nodes[place[0]].outputs[place[1]]


def _state(graph: Graph, changed: Sequence[tuple[Reference, Array]], device: str, options: Options) -> State:
    state = State(graph, open_device(device, options))
    for place, array in changed:
        state[_value(graph, place)] = array
    return state


def _session(state: State, lists: Sequence[Sequence[Reference]], settings: Mapping[str, Any]) -> Session:
    inputs, outputs, parameters, new = ([_value(state.graph, place) for place in places] for places in lists)
    return Session(
        state.graph, inputs, outputs, updates=dict(zip(parameters, new, strict=True)), state=state, **settings
    )
