"""The present values of a graph's parameters."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import Array
from opgraph.errors import Error, suggestion
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.kernels.device import Device
from opgraph.runtime.feeds import as_feed
from opgraph.runtime.locks import ForkSafeLock


class UnknownParameterError(Error, KeyError):
    """A KeyError too, so that `state.get` works."""

    __str__ = Error.__str__  # KeyError's would quote the message


class State(Mapping[str, Array]):
    """Parameters by name or by Value. Reading gives a copy, and assigning stores one.

    Sessions of one graph can share a state, so that one evaluates what another trains.
    """

    def __init__(self, graph: Graph, device: Device) -> None:
        self.graph = graph
        # What differs from the graph's own arrays, with the device that can read it.
        self._stored: dict[Value, tuple[Any, Device]] = {}
        # The parameters whose arrays nobody else has, which a step may overwrite. No other array is ever changed.
        self._unshared: set[Value] = set()
        self._device = device
        self.version = 0
        self.await_writes: Callable[[], None] = lambda: None  # A GPU may still be computing the stored arrays.
        self.write_lock = ForkSafeLock()  # in any session, or one would undo what another stores

    def __getitem__(self, key: str | Value) -> Array:
        with self.write_lock.current:
            return np.array(self.on_host(self._parameter(key)))

    def __setitem__(self, key: str | Value, array: Any) -> None:
        self.assign({key: array})

    def __contains__(self, key: object) -> bool:
        value = self.graph[key] if isinstance(key, str) and key in self.graph else key
        return isinstance(value, Value) and value.graph is self.graph and value.node.op.name == "parameter"

    def __iter__(self) -> Iterator[str]:
        return (value.name.removesuffix(":0") for value in self.graph.parameters)

    def __len__(self) -> int:
        return len(self.graph.parameters)

    def assign(self, arrays: Mapping[Any, Any]) -> None:
        """Store a copy of each array, or of none if any does not fit its parameter."""
        pairs = ((self._parameter(key), array) for key, array in arrays.items())
        self.commit({each: as_feed(array, each, self._device).copy() for each, array in pairs}, self._device)

    def stored(self, parameter: Value) -> Any:
        """Return the array itself, wherever it lives. Among snapshots, a new value is a new object."""
        return self._stored[parameter][0] if parameter in self._stored else parameter.node.attrs["array"]

    def on_host(self, parameter: Value) -> Array:
        array, device = self._stored.get(parameter) or (self.stored(parameter), self._device)
        self.await_writes()
        return device.to_host(array)

    def on_device(self, parameter: Value, device: Device) -> Any:
        array, holder = self._stored.get(parameter) or (self.stored(parameter), device)
        return array if holder.name == device.name else holder.to_host(array)

    def commit(self, arrays: Mapping[Value, Any], device: Device) -> None:
        with self.write_lock.current:
            self.await_writes()  # so that the new fence covers the earlier writes too
            self.await_writes = device.fence()
            self._stored = self._stored | {parameter: (array, device) for parameter, array in arrays.items()}
            self._unshared.difference_update(arrays)
            self.version += 1

    def for_overwriting(self, parameters: Sequence[Value], device: Device) -> list[Array]:
        """Return arrays on the host that the holder of `write_lock` may change. Shared ones are copied first."""
        if shared := [each for each in parameters if each not in self._unshared]:
            self.commit({each: np.array(self.on_device(each, device), order="C") for each in shared}, device)
            self._unshared.update(shared)
        return list(map(self.stored, parameters))

    def snapshot(self, parameters: Sequence[Value] | None = None) -> "State":
        """Return the present values of these parameters, or of all. They are of one step, and stay as they are."""
        copy = State(self.graph, self._device)
        with self.write_lock.current:
            self._unshared = set() if parameters is None else self._unshared.difference(parameters)
            copy._stored, copy.await_writes = self._stored, self.await_writes
        return copy

    def _parameter(self, key: str | Value) -> Value:
        if key not in self:
            raise UnknownParameterError(f"the graph has no parameter {key!r}.{suggestion(key, self)}")
        return self.graph[key] if isinstance(key, str) else key
