"""Binds a schedule to the native step loop."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import Array
from opgraph.kernels.cpu.extension import native
from opgraph.kernels.device import Executable, Schedule, locate
from opgraph.kernels.tasks import ArrayCall, Control, Step, Tensor
from opgraph.options import Limits, too_many_turns

_ABSOLUTE, _ARENA = -1, 0  # the numbers of `native.Program`'s buffers, before those of the inputs and results


class ArenaPool:
    """The arenas of a device: one for each run in progress, as large as the largest plan so far."""

    def __init__(self) -> None:
        self._idle: list[Array] = []  # `pop` and `append` are atomic, and no lock can be left held by a fork
        self.give_back = self._idle.append

    def take(self, nbytes: int) -> Array:
        try:
            arena = self._idle.pop()
        except IndexError:
            return native.aligned_bytes(nbytes)
        return arena if arena.size >= nbytes else native.aligned_bytes(nbytes)


class CpuExecutable(Executable):
    def __init__(self, schedule: Schedule, arenas: ArenaPool, limits: Limits) -> None:
        self._schedule = schedule  # It keeps alive the constants whose addresses the program holds.
        self._arenas = arenas
        self._buffers = {tensor: n for n, tensor in enumerate([*schedule.inputs, *schedule.results], _ARENA + 1)}
        self._program = native.Program(
            schedule.arena_bytes, _array_types(schedule.inputs), _array_types(schedule.results)
        )
        partners = _partners(schedule.steps)
        for number, step in enumerate(schedule.steps):
            if number == schedule.first_store:
                self._program.finish_from_here()
            if isinstance(step.launch, ArrayCall):
                self._program.add_call(self._host_call(step))
            elif step.launch is Control.END_WHILE:
                complaint = too_many_turns(f'while_loop "{step.task.name if step.task else ""}"', limits)
                self._program.add_turn(partners[number], self._place(step.reads[0]), complaint)
            elif isinstance(step.launch, Control):
                condition = self._place(step.reads[0]) if step.launch in (Control.IF, Control.WHILE) else None
                self._program.add_jump(partners[number] + 1, condition)
            else:
                label = f'{step.task.op} "{step.task.name}"' if step.task else step.kernel
                operands = [self._place(tensor) for tensor in (*step.reads, *step.writes)]
                scratch = self._place(step.scratch) if step.scratch else None
                self._program.add_kernel(label, step.launch, operands, scratch)

    def run(self, inputs: Sequence[Any]) -> list[Any]:
        arena = self._arenas.take(self._schedule.arena_bytes)
        try:
            return self._program.run(arena, inputs)
        finally:
            self._arenas.give_back(arena)

    def time_steps(self, inputs: Sequence[Any]) -> list[tuple[int, float]]:
        arena = self._arenas.take(self._schedule.arena_bytes)
        try:
            return self._program.time_steps(arena, inputs)
        finally:
            self._arenas.give_back(arena)

    def _place(self, tensor: Tensor) -> tuple[int, int]:
        root, offset = (tensor, 0) if tensor.base is None else locate(tensor)
        if root.constant is not None:
            return _ABSOLUTE, root.constant.address + offset
        if root in self._buffers:
            return self._buffers[root], offset
        return _ARENA, self._schedule.offsets[root] + offset

    def _viewer(self, tensor: Tensor, writable: bool) -> Callable[[Sequence[Array]], Array]:
        """Return the function that finds a tensor's array among the buffers of a run."""
        root, offset = locate(tensor)
        if root.constant is not None:
            fixed = _view(root.constant.dense(), offset, tensor, writable=False)
            return lambda buffers: fixed
        number, start = self._place(tensor)
        return lambda buffers: _view(buffers[number], start, tensor, writable)

    def _host_call(self, step: Step) -> Callable[[Sequence[Array]], None]:
        function = step.launch.function
        reads = [self._viewer(tensor, writable=False) for tensor in step.reads]
        writes = [self._viewer(tensor, writable=True) for tensor in step.writes]

        def call(buffers: Sequence[Array]) -> None:
            for write, values in zip(writes, function(*[read(buffers) for read in reads]), strict=True):
                write(buffers)[...] = values

        return call


def _partners(steps: Sequence[Step]) -> dict[int, int]:
    """Return for each control step the number of the one past which it may jump, or for a loop's end its start."""
    partners: dict[int, int] = {}
    opened: list[int] = []
    for number, step in enumerate(steps):
        if isinstance(step.launch, Control):
            if step.launch not in (Control.IF, Control.WHILE):
                partners[start := opened.pop()] = number
                partners[number] = start if step.launch is Control.END_WHILE else number
            if step.launch in (Control.IF, Control.ELSE, Control.WHILE):
                opened.append(number)
    return partners


def _array_types(tensors: Sequence[Tensor]) -> list[native.ArrayType]:
    return [native.ArrayType(tensor.dtype, tensor.shape) for tensor in tensors]


def _view(buffer: Array, offset: int, tensor: Tensor, writable: bool) -> Array:
    view: Array = np.ndarray(tensor.shape, tensor.dtype, buffer, offset)
    view.setflags(write=writable)
    return view
