"""Chooses among the engines that a library offers for a product, and makes a step of the choice."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from opgraph.dtypes import DType
from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.launches import AddressOf, Launch
from opgraph.kernels.cuda.libraries import cupy
from opgraph.kernels.cuda.runtime.streams import capture, seconds_taken
from opgraph.kernels.tasks import Step, Tensor
from opgraph.options import Options

TUNED_ENGINES = 16
_TUNING_LAUNCHES = 3
_WORKSPACE_LIMIT = 2 << 30  # bytes, unless the user sets one


class Engine(ABC):
    """One of a library's ways to solve a problem, built and ready."""

    name: str
    workspace_bytes: int

    @abstractmethod
    def start(self, addresses: Mapping[str, int], workspace: int, card: Card, stream: Any) -> None:
        """Queue the work, given the address of the tensor in each role. The caller holds the card's library lock."""


@dataclass(frozen=True)
class Problem(ABC):
    """A product as a library takes it. Its tensors go by role, and the one that it writes is "result"."""

    library: ClassVar[str]
    dtype: DType

    @abstractmethod
    def engines(self, options: Options, card: Card) -> Iterator[Engine]:
        """Yield the engines that the options allow, the most promising first."""


@dataclass(frozen=True)
class EngineLaunch(Launch):
    """An engine with the tensor for each of its roles."""

    engine: Engine
    tensors: Mapping[str, Tensor]
    workspace: Tensor | None

    def start(self, address_of: AddressOf, card: Card, stream: Any) -> None:
        addresses = {role: address_of(tensor) for role, tensor in self.tensors.items()}
        with card.library_lock:
            self.engine.start(addresses, address_of(self.workspace) if self.workspace else 0, card, stream)


def workspace_limit(options: Options) -> int:
    return _WORKSPACE_LIMIT if options.workspace_limit is None else options.workspace_limit


def library_step(problem: Problem, tensors: Mapping[str, Tensor], label: str, device: CudaDevice) -> Step | None:
    """Return the step that solves a problem, or None if no engine that the options allow can."""
    options = replace(device.options, threads=None, strict=False, optimize=True)
    engine = _choose_engine(problem, tuple((role, t.nbytes) for role, t in tensors.items()), options, device.card)
    if engine is None:
        return None
    workspace = Tensor(np.dtype("uint8"), (engine.workspace_bytes,)) if engine.workspace_bytes else None
    reads = [tensor for role, tensor in tensors.items() if role != "result"]
    kernel = f"{problem.library} {label} ({problem.dtype}, {engine.name})"
    return Step(kernel, EngineLaunch(engine, tensors, workspace), reads, [tensors["result"]], workspace)


@lru_cache(maxsize=2048)
def _choose_engine(
    problem: Problem, nbytes: tuple[tuple[str, int], ...], options: Options, card: Card
) -> Engine | None:
    with card.library_lock:
        engines = (e for e in problem.engines(options, card) if e.workspace_bytes <= workspace_limit(options))
        # Timings vary, and with them the winner and its rounding.
        if not options.autotune or options.deterministic:
            return next(engines, None)
        with card.selected():
            return _fastest(list(islice(engines, TUNED_ENGINES)), dict(nbytes), card)


def _fastest(engines: list[Engine], nbytes: Mapping[str, int], card: Card) -> Engine | None:
    if len(engines) < 2:
        return next(iter(engines), None)
    buffers = {role: cupy.zeros(size, np.uint8) for role, size in nbytes.items()}
    addresses = {role: buffer.data.ptr for role, buffer in buffers.items()}
    workspace = cupy.empty(max(engine.workspace_bytes for engine in engines), np.uint8)

    def seconds(engine: Engine) -> float:
        def start(stream: Any) -> None:
            engine.start(addresses, workspace.data.ptr, card, stream)

        start(cupy.cuda.get_current_stream())  # An engine loads its code at its first launch.
        # A graph keeps Python's time out of the measurement, and is how the engine will run.
        graph = capture([start] * _TUNING_LAUNCHES)
        return min(seconds_taken([graph.launch] * 3))

    return min(engines, key=seconds)
