"""The device that runs each task with its NumPy kernel."""

import time
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import Array, DType
from opgraph.kernels.device import Device, Executable, Schedule, locate
from opgraph.kernels.tasks import Tensor


class ReferenceDevice(Device):
    name = "reference"

    def layout_for(self, dtypes: Collection[DType]) -> None:
        return None

    def link(self, schedule: Schedule) -> Executable:
        return _NumpyExecutable(schedule)


class _NumpyExecutable(Executable):
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def run(self, inputs: Sequence[Any]) -> list[Any]:
        results = [np.empty(tensor.shape, tensor.dtype) for tensor in self._schedule.results]
        for _ in self._steps(inputs, results):
            pass
        return results

    def time_steps(self, inputs: Sequence[Any]) -> list[tuple[int, float]]:
        results = [np.empty(tensor.shape, tensor.dtype) for tensor in self._schedule.results]
        return list(enumerate(self._steps(inputs, results)))

    def _steps(self, inputs: Sequence[Any], results: Sequence[Array]) -> Iterator[float]:
        schedule = self._schedule
        arena = np.empty(schedule.arena_bytes, np.uint8)
        outside = dict(zip((*schedule.inputs, *schedule.results), (*inputs, *results), strict=True))

        def view(tensor: Tensor) -> Array:
            root, offset = locate(tensor)
            if root.constant is not None:
                return root.constant.form("reference", np.asarray).reshape(tensor.shape)
            if root in outside:
                return np.reshape(outside[root], tensor.shape)
            return np.ndarray(tensor.shape, tensor.dtype, arena, schedule.offsets[root] + offset)

        for step in schedule.steps:
            started = time.perf_counter()
            for tensor, array in zip(step.writes, step.launch.function(*map(view, step.reads)), strict=True):
                view(tensor)[...] = array
            yield time.perf_counter() - started
