"""What a device must offer to the planner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from opgraph.dtypes import Array, DType
from opgraph.kernels.tasks import Step, Task, Tensor
from opgraph.options import Options


@dataclass(frozen=True, eq=False, repr=False)
class Schedule:
    """The steps of a segment in order, and where each tensor lives.

    A tensor's root is a constant, one of `inputs`, one of `results`, or a key of `offsets`.
    """

    steps: Sequence[Step]
    inputs: Sequence[Tensor]
    results: Sequence[Tensor]
    offsets: Mapping[Tensor, int]  # in bytes from the start of the arena
    arena_bytes: int
    first_store: int | None = None  # Steps from this one on may write the inputs. A run does all of them or none.


def locate(tensor: Tensor) -> tuple[Tensor, int]:
    """Return the tensor that owns this one's memory, and how many bytes into it this one starts."""
    offset = 0
    while tensor.base is not None:
        tensor, offset = tensor.base, offset + tensor.offset
    return tensor, offset


class Executable(ABC):
    """A segment that is ready to run, from several threads at once."""

    @abstractmethod
    def run(self, inputs: Sequence[Any]) -> list[Any]:
        """Return new arrays for the schedule's results.

        The inputs have the scheduled shapes and dtypes. They are NumPy's arrays or the device's,
        may be strided or read-only, and are left unchanged. Those that a schedule stores into are dense.
        """

    @abstractmethod
    def time_steps(self, inputs: Sequence[Any]) -> list[tuple[int, float]]:
        """Run once, and return the number of each step that ran, with the seconds that it took."""


class Device(ABC):
    """One session's use of a device. `kernels/<name>/__init__.py` offers it as `open_device(options)`."""

    name: ClassVar[str]
    alignment: ClassVar[int] = 64  # of each tensor in the arena, in bytes
    has_jumps: ClassVar[bool] = False  # whether `link` takes `Control` steps
    reads_slices_in_place: ClassVar[bool] = False  # whether elementwise ops and attention need no copy of one
    is_traceable: ClassVar[bool] = False  # whether to trace its kernels, and replay them for other sizes
    stores_in_place: ClassVar[bool] = False  # whether `link` takes a schedule with a `first_store`

    def __init__(self, options: Options) -> None:
        self.options = options

    def describe(self) -> str:
        """Return the first line of `explain()`."""
        return self.name

    def layout_for(self, dtypes: Collection[DType]) -> str | None:
        """Return the layout in which convolutions of these dtypes are fastest, or None to leave layouts alone."""
        return "channels_last"

    def fuse(self, tasks: list[Task]) -> list[Task]:
        """Merge tasks that one kernel can do together. A merged task that is declined is split again."""
        return tasks

    @abstractmethod
    def link(self, schedule: Schedule) -> Executable:
        """Bind prepared steps to their places in memory."""

    def fence(self) -> Callable[[], None]:
        """Return a function that orders its caller's later work after all that this thread has queued so far."""
        return lambda: None

    def to_host(self, array: Any) -> Array:
        """Return NumPy's form of an array, which may be the same array."""
        return np.asarray(array)

    def to_device(self, array: Any) -> Any:
        """Return the device's form of an array, which may be the same array."""
        return np.asarray(array)
