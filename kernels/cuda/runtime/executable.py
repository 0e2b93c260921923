"""A segment on the GPU."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from opgraph.errors import Error
from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.compiler import compile_kernel
from opgraph.kernels.cuda.launches import PACK_BYTES, KernelLaunch, divide_up
from opgraph.kernels.cuda.libraries import cupy
from opgraph.kernels.cuda.runtime.memory import Arena, copy_many, upload
from opgraph.kernels.cuda.runtime.stages import Call, Frame, Launches, into_stages
from opgraph.kernels.cuda.runtime.streams import seconds_taken
from opgraph.kernels.device import Executable, Schedule
from opgraph.kernels.tasks import Tensor

_FEWEST_TO_CAPTURE = 4  # launches in a row; fewer cost less than the copies in and out of a graph
_STAGING_ALIGNMENT = 16 * PACK_BYTES


class CudaExecutable(Executable):
    """Runs on CuPy's current stream, and returns before the GPU has finished unless a step needs the host.

    The first run, and every run of a short segment, works on the caller's arrays where they are. Later runs
    replay CUDA graphs, whose addresses are fixed, so inputs and results pass through the end of the arena.
    """

    def __init__(self, schedule: Schedule, card: Card, arena: Arena) -> None:
        self.schedule, self._card, self._arena = schedule, card, arena
        self._stages = into_stages(schedule.steps)
        self._rows = [stage for stage in self._stages if isinstance(stage, Launches)]
        self._has_run = False
        self._offsets, self._arena_bytes = dict(schedule.offsets), schedule.arena_bytes
        ends = [*schedule.inputs, *schedule.results]
        self._replays = any(len(row.steps) >= _FEWEST_TO_CAPTURE for row in self._rows)
        for tensor in ends if self._replays else ():
            self._offsets[tensor] = divide_up(self._arena_bytes, _STAGING_ALIGNMENT) * _STAGING_ALIGNMENT
            self._arena_bytes = self._offsets[tensor] + tensor.nbytes
        self._input_slots, self._result_slots = (
            [(self._offsets[tensor], tensor.nbytes) for tensor in tensors] if self._replays else []
            for tensors in (schedule.inputs, schedule.results)
        )

    def run(self, inputs: Sequence[Any]) -> list[Any]:
        with self._frame() as (frame, stream):
            if self._has_run and self._replays:
                return self._replay(inputs, frame, stream)
            self._place(inputs, frame)
            self._check(self._start(frame, stream, replay=False), stream)
            self._has_run = True
            return [frame.arrays[tensor] for tensor in self.schedule.results]

    def time_steps(self, inputs: Sequence[Any]) -> list[tuple[int, float]]:
        self.run(inputs)  # so that no time below is that of compiling or of uploading
        with self._frame() as (frame, _):
            self._place(inputs, frame)
            return list(enumerate(seconds_taken([work for stage in self._stages for work in stage.works(frame)])))

    @contextmanager
    def _frame(self) -> Iterator[tuple[Frame, Any]]:
        with self._card.selected():
            if not self._has_run:
                self._compile()
            stream = cupy.cuda.get_current_stream()
            with self._arena.held(self._arena_bytes, stream) as memory:
                yield Frame(self._card, memory.ptr, self._offsets), stream

    def _compile(self) -> None:
        kernels = {step.launch.kernel for step in self.schedule.steps if isinstance(step.launch, KernelLaunch)}
        with ThreadPoolExecutor() as pool:
            list(pool.map(partial(compile_kernel, architecture=self._card.architecture), kernels))

    def _place(self, inputs: Sequence[Any], frame: Frame) -> None:
        frame.arrays.update(zip(self.schedule.inputs, map(upload, inputs), strict=True))
        frame.arrays.update((tensor, _allocate(tensor)) for tensor in self.schedule.results)

    def _replay(self, inputs: Sequence[Any], frame: Frame, stream: Any) -> list[Any]:
        arrays, arena = [upload(array) for array in inputs], frame.arena
        slots = zip(arrays, self._input_slots, strict=True)
        copy_many([(array.data.ptr, arena + offset, size) for array, (offset, size) in slots], self._card, stream)
        unchecked = self._start(frame, stream, replay=True)
        results = [_allocate(tensor) for tensor in self.schedule.results]  # while the GPU works
        slots = zip(results, self._result_slots, strict=True)
        copy_many([(arena + offset, array.data.ptr, size) for array, (offset, size) in slots], self._card, stream)
        self._check(unchecked, stream)
        return results

    def _start(self, frame: Frame, stream: Any, *, replay: bool) -> list[Launches]:
        """Start every stage, and return those that are still to be checked. No function sees a faulty result."""
        unchecked: list[Launches] = []
        for stage in self._stages:
            if isinstance(stage, Call):
                self._check(unchecked, stream)
                unchecked.clear()
                stage.run(frame, stream)
            else:
                (stage.replay if replay else stage.run)(frame, stream)
                unchecked.append(stage)
        return unchecked

    def _check(self, started: Sequence[Launches], stream: Any) -> None:
        step = next(filter(None, (row.first_fault() for row in started)), None)
        if step is not None:
            stream.synchronize()  # Later steps may still set flags for the same cause.
            for row in self._rows:
                row.clear_faults()
            assert step.task is not None
            raise Error(f'{step.task.op} "{step.task.name}": {step.launch.fault}')


def _allocate(tensor: Tensor) -> Any:
    return cupy.ndarray(tensor.shape, tensor.dtype)
