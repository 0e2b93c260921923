"""A GPU as the planner sees it."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from opgraph.dtypes import FLOAT32, Array, DType
from opgraph.errors import Error
from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.fusion import fuse_tasks
from opgraph.kernels.cuda.libraries import cupy
from opgraph.kernels.cuda.precision import narrow_activations, share_conversions
from opgraph.kernels.cuda.runtime.executable import CudaExecutable
from opgraph.kernels.cuda.runtime.memory import Arena, upload
from opgraph.kernels.device import Device, Executable, Schedule
from opgraph.kernels.tasks import Task
from opgraph.options import Options


class CudaDevice(Device):
    """One session's use of a GPU. Nothing touches the GPU until a run, unless engines are to be timed."""

    name = "cuda"
    alignment = 256

    def __init__(self, options: Options, card: Card) -> None:
        super().__init__(options)
        if options.precision == "int8":
            raise Error('precision="int8" is for the cpu device. The cuda device offers "float16" and "bfloat16"')
        self.card = card
        self._arena = Arena()

    def describe(self) -> str:
        return f"cuda: {self.card.name}"

    def layout_for(self, dtypes: Collection[DType]) -> str:
        """cuDNN's engines for tensor cores want the channels last, and its other engines want them first."""
        narrowed = self.options.tf32 or self.options.precision != "float32"
        exact = FLOAT32 in dtypes and not narrowed
        return "channels_first" if exact and self.options.cudnn else "channels_last"

    def fuse(self, tasks: list[Task]) -> list[Task]:
        tasks = fuse_tasks(tasks)
        if self.options.precision == "float32":
            return tasks
        narrow_activations(tasks, self.options)
        return share_conversions(tasks, self.options)

    def link(self, schedule: Schedule) -> Executable:
        return CudaExecutable(schedule, self.card, self._arena)

    def fence(self) -> Callable[[], None]:
        with self.card.selected():
            event = cupy.cuda.Event(disable_timing=True)
            event.record(cupy.cuda.get_current_stream())

        def wait() -> None:
            with self.card.selected():
                cupy.cuda.get_current_stream().wait_event(event)

        return wait

    def to_host(self, array: Any) -> Array:
        if isinstance(array, np.ndarray | np.generic):
            return np.asarray(array)
        with self.card.selected():
            return np.asarray(upload(array).get())

    def to_device(self, array: Any) -> Any:
        with self.card.selected():
            return upload(array)
