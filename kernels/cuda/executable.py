"""A segment on the GPU."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.compiler import compile_kernel
from opgraph.kernels.cuda.launches import PACK_BYTES, KernelLaunch, divide_up
from opgraph.kernels.cuda.libraries import cupy
from opgraph.kernels.cuda.memory import Arena, copy_many, upload
from opgraph.kernels.cuda.stages import Frame, Launches, into_stages
from opgraph.kernels.cuda.streams import seconds_taken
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
        self._has_run = False
        self._offsets, self._arena_bytes = dict(schedule.offsets), schedule.arena_bytes
        ends = [*schedule.inputs, *schedule.results]
        self._replays = any(
            isinstance(stage, Launches) and len(stage.steps) >= _FEWEST_TO_CAPTURE for stage in self._stages
        )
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
            for stage in self._stages:
                stage.run(frame, stream)
                stage.check(stream)
            self._has_run = True
            return [frame.arrays[tensor] for tensor in self.schedule.results]

    def time_steps(self, inputs: Sequence[Any]) -> list[float]:
        self.run(inputs)  # so that no time below is that of compiling or of uploading
        with self._frame() as (frame, _):
            self._place(inputs, frame)
            return seconds_taken([work for stage in self._stages for work in stage.works(frame)])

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
        *earlier, last = self._stages
        for stage in earlier:
            stage.replay(frame, stream)
            stage.check(stream)
        last.replay(frame, stream)
        results = [_allocate(tensor) for tensor in self.schedule.results]  # while the GPU works
        slots = zip(results, self._result_slots, strict=True)
        copy_many([(arena + offset, array.data.ptr, size) for array, (offset, size) in slots], self._card, stream)
        last.check(stream)
        return results


def _allocate(tensor: Tensor) -> Any:
    return cupy.ndarray(tensor.shape, tensor.dtype)
