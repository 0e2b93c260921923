"""What the plans of one session share, and what the stages of one run share."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from opgraph.errors import Error, suggestion
from opgraph.kernels.constants import ConstantPool
from opgraph.kernels.device import Device
from opgraph.kernels.tasks import Task
from opgraph.options import Options
from opgraph.registry.dispatch import DEVICES
from opgraph.runtime.locks import ForkSafeLock
from opgraph.shape_inference.plan_symbols import Numbers

dtype_and_shape = attrgetter("dtype", "shape")


def open_device(name: str, options: Options) -> Device:
    if name not in DEVICES:
        raise Error(f"device must be one of {', '.join(DEVICES)}, not {name!r}.{suggestion(name, DEVICES)}")
    device: Device = importlib.import_module(f"opgraph.kernels.{name}").open_device(options)
    return device


@dataclass(eq=False, repr=False)
class Resources:
    device: Device
    is_repeatable: bool = False  # whether a run's bits must not depend on the shapes of earlier runs
    pool: ConstantPool = field(default_factory=ConstantPool)
    planning_lock: ForkSafeLock = field(default_factory=ForkSafeLock)

    def __del__(self) -> None:
        self.pool.release()

    @property
    def options(self) -> Options:
        return self.device.options


@dataclass(frozen=True)
class Timing:
    """How long one step of a run took."""

    name: str  # of the user's node
    kernel: str
    seconds: float
    task: Task | None = None  # None for a node that runs outside a segment


@dataclass(eq=False, repr=False)
class Run:
    loop_steps_left: int
    timings: list[Timing] | None = None  # collected only for a profile


class Runnable(ABC):
    """Something that a plan runs as a whole."""

    results_are_new = False  # whether they share memory with nothing else
    nbytes = 0  # about how much memory it keeps for one binding

    def bind(self, numbers: Numbers) -> Runnable:
        """Return what runs it when its plan's symbols have these values."""
        return self

    @abstractmethod
    def run(self, values: Sequence[Any], run: Run) -> Sequence[Any]: ...

    @abstractmethod
    def describe(self) -> list[str]:
        """Return the lines that `explain()` shows."""
