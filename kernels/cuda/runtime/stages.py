"""Runs the steps of a segment: rows of launches, and the functions on arrays that come between them."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np

from opgraph.dtypes import Array
from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.launches import FAULT_FLAG
from opgraph.kernels.cuda.libraries import cupy
from opgraph.kernels.cuda.runtime.memory import constant_on, upload
from opgraph.kernels.cuda.runtime.streams import Work, capture
from opgraph.kernels.device import locate
from opgraph.kernels.tasks import ArrayCall, Step, Tensor


class Frame:
    """Where the tensors of one run are."""

    def __init__(self, card: Card, arena: int, offsets: dict[Tensor, int]) -> None:
        self.card, self.arena, self._offsets = card, arena, offsets
        self.arrays: dict[Tensor, Any] = {}  # of the tensors that are not in the arena

    def address_of(self, tensor: Tensor) -> int:
        root, offset = locate(tensor)
        if not root.size:
            return 0
        if root.constant is not None:
            return int(constant_on(self.card, root.constant, root.dtype).data.ptr) + offset
        if root in self.arrays:
            return int(self.arrays[root].data.ptr) + offset
        return self.arena + self._offsets[root] + offset

    def on_device(self, tensor: Tensor) -> Any:
        """Return a CuPy array that shares a tensor's memory, for as long as the run lasts."""
        if not tensor.size:
            return cupy.empty(tensor.shape, tensor.dtype)
        memory = cupy.cuda.UnownedMemory(self.address_of(tensor), tensor.nbytes, None, self.card.index)
        return cupy.ndarray(tensor.shape, tensor.dtype, cupy.cuda.MemoryPointer(memory, 0))

    def on_host(self, tensor: Tensor) -> Any:
        constant = tensor.root.constant
        return self.on_device(tensor).get() if constant is None else constant.dense().reshape(tensor.shape)


class Launches:
    """Steps that are only queued. They can be captured once, and then replayed for the price of one launch."""

    def __init__(self, steps: Sequence[Step], *, is_awaited: bool) -> None:
        self.steps, self._is_awaited = steps, is_awaited
        self._fallible = [step for step in steps if step.launch.fault]
        self._graph: Any = None
        self._captured_in: int | None = None

    @cached_property
    def _flags(self) -> Array:
        """One for each fallible step, in host memory that the GPU can write."""
        flags = np.frombuffer(cupy.cuda.alloc_pinned_memory(4 * len(self._fallible)), np.int32, len(self._fallible))
        flags[:] = 0
        return flags

    @cached_property
    def _end(self) -> Any:
        return cupy.cuda.Event(disable_timing=True)

    def works(self, frame: Frame) -> list[Work]:
        return [partial(step.launch.start, partial(self._address_of, frame, step), frame.card) for step in self.steps]

    def _address_of(self, frame: Frame, step: Step, tensor: Tensor) -> int:
        if tensor is FAULT_FLAG:
            return self._flags[self._fallible.index(step) :].ctypes.data
        return frame.address_of(tensor)

    def run(self, frame: Frame, stream: Any) -> None:
        for work in self.works(frame):
            work(stream)
        self._mark_end(stream)

    def replay(self, frame: Frame, stream: Any) -> None:
        """Run as a CUDA graph. All tensors must be in the arena or constant, and the steps must have run before."""
        if self._captured_in != frame.arena:
            self._graph, self._captured_in = capture(self.works(frame)), frame.arena
        self._graph.launch(stream)
        self._mark_end(stream)

    def _mark_end(self, stream: Any) -> None:
        if self._is_awaited:
            self._end.record(stream)

    def first_fault(self) -> Step | None:
        """Wait for the steps, but not for what was queued after them, if one may be the first to have a fault."""
        if not self._is_awaited:
            return None
        self._end.synchronize()
        return self._fallible[self._flags.argmax()] if self._flags.any() else None

    def clear_faults(self) -> None:
        if self._fallible:
            self._flags[:] = 0


class Call:
    """A step that is a Python function, on CuPy's arrays or on NumPy's."""

    def __init__(self, step: Step) -> None:
        self.step = step

    def works(self, frame: Frame) -> list[Work]:
        return [partial(self.run, frame)]

    def run(self, frame: Frame, stream: Any) -> None:
        call: ArrayCall = self.step.launch
        results = call.function(*map(frame.on_host if call.on_host else frame.on_device, self.step.reads))
        for tensor, result in zip(self.step.writes, results, strict=True):
            frame.on_device(tensor)[...] = upload(np.asarray(result, tensor.dtype) if call.on_host else result)


def into_stages(steps: Sequence[Step]) -> list[Launches | Call]:
    """A row of launches is cut after the last that must be awaited, so the GPU works on while the host checks it."""
    awaited = _awaited_steps(steps)
    stages: list[Launches | Call] = []
    for are_calls, row in groupby(steps, lambda step: isinstance(step.launch, ArrayCall)):
        alike = list(row)
        if are_calls:
            stages += map(Call, alike)
            continue
        cut = max((count for count, step in enumerate(alike, 1) if step in awaited), default=0)
        parts = {True: alike[:cut], False: alike[cut:]}
        stages += [Launches(part, is_awaited=is_awaited) for is_awaited, part in parts.items() if part]
    return stages


def _awaited_steps(steps: Sequence[Step]) -> set[Step]:
    """Return the steps that can have a fault, less those whose indexes an earlier step has made or checked."""
    awaited: set[Step] = set()
    limits: dict[Tensor, int] = {}
    for step in steps:
        if isinstance(step.launch, ArrayCall):
            continue
        bound = step.launch.bound
        if bound and bound.indexes.root in limits and limits[bound.indexes.root] <= bound.limit:
            continue
        if step.launch.fault:
            awaited.add(step)
        if bound and bound.is_proof and bound.indexes.nbytes == bound.indexes.root.nbytes:
            limits[bound.indexes.root] = bound.limit
    return awaited
