"""Runs the steps of a segment: rows of launches, and the functions on arrays that come between them."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np

from opgraph.dtypes import Array
from opgraph.errors import Error
from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.launches import FAULT_FLAG
from opgraph.kernels.cuda.libraries import cupy
from opgraph.kernels.cuda.memory import constant_on, upload
from opgraph.kernels.cuda.streams import Work, capture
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

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        self._fallible = [step for step in steps if step.launch.fault]
        self._graph: Any = None
        self._captured_in: int | None = None

    @cached_property
    def _flags(self) -> Array:
        """One for each fallible step, in host memory that the GPU can write."""
        flags = np.frombuffer(cupy.cuda.alloc_pinned_memory(4 * len(self._fallible)), np.int32, len(self._fallible))
        flags[:] = 0
        return flags

    def works(self, frame: Frame) -> list[Work]:
        return [partial(step.launch.start, partial(self._address_of, frame, step), frame.card) for step in self.steps]

    def _address_of(self, frame: Frame, step: Step, tensor: Tensor) -> int:
        if tensor is FAULT_FLAG:
            return self._flags[self._fallible.index(step) :].ctypes.data
        return frame.address_of(tensor)

    def run(self, frame: Frame, stream: Any) -> None:
        for work in self.works(frame):
            work(stream)

    def replay(self, frame: Frame, stream: Any) -> None:
        """Run as a CUDA graph. All tensors must be in the arena or constant, and the steps must have run before."""
        if self._captured_in != frame.arena:
            self._graph, self._captured_in = capture(self.works(frame)), frame.arena
        self._graph.launch(stream)

    def check(self, stream: Any) -> None:
        """Raise the first fault of the last run. Only steps that can have one make it wait for the GPU."""
        if not self._fallible:
            return
        stream.synchronize()
        if self._flags.any():
            step = self._fallible[self._flags.argmax()]
            self._flags[:] = 0
            assert step.task is not None
            raise Error(f'{step.task.op} "{step.task.name}": {step.launch.fault}')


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

    replay = run

    def check(self, stream: Any) -> None:
        """A function raises its own errors."""


def into_stages(steps: Sequence[Step]) -> list[Launches | Call]:
    stages: list[Launches | Call] = []
    for are_calls, row in groupby(steps, lambda step: isinstance(step.launch, ArrayCall)):
        alike = list(row)
        stages += map(Call, alike) if are_calls else [Launches(alike)]
    return stages
