"""One session's use of the CPU."""

import warnings

from opgraph.errors import Error
from opgraph.kernels.cpu import fusion
from opgraph.kernels.cpu.cores import available_cores, default_threads
from opgraph.kernels.cpu.executable import ArenaPool, CpuExecutable
from opgraph.kernels.cpu.extension import native
from opgraph.kernels.device import Device, Executable, Schedule
from opgraph.kernels.tasks import Task
from opgraph.options import Options
from opgraph.shape_inference.tracing import traceable

_MOST_THREADS = 1024  # OpenMP ends the process when it cannot start a thread
_threads_for = traceable(native.threads_for)


class CpuDevice(Device):
    name = "cpu"
    has_jumps = is_traceable = stores_in_place = reads_slices_in_place = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        cores = available_cores()
        native.set_core_count(cores)
        self.threads = options.threads or min(default_threads(cores), _MOST_THREADS)
        if self.threads > _MOST_THREADS:
            raise Error(f"threads must be at most {_MOST_THREADS}, not {self.threads}")
        if options.precision == "float16":
            raise Error('precision="float16" is for the cuda device. The cpu device offers "bfloat16" and "int8"')
        self.bfloat16 = options.precision == "bfloat16" and native.has_bfloat16()
        if options.precision == "bfloat16" and not self.bfloat16:
            warnings.warn("this CPU has no bfloat16 instructions, so the session stays in float32", stacklevel=4)
        self._arenas = ArenaPool()

    def describe(self) -> str:
        threads = "1 thread" if self.threads == 1 else f"{self.threads} threads"
        precision = self.options.precision if self.bfloat16 or self.options.precision == "int8" else "float32"
        return f"cpu: {threads}, {precision}, oneDNN {native.onednn_version()}"

    def threads_for(self, elements: int) -> int:
        """Return how many threads should share a pass over so many elements: all of them, or one."""
        return _threads_for(elements, self.threads)

    def fuse(self, tasks: list[Task]) -> list[Task]:
        return fusion.fuse(tasks, self)

    def link(self, schedule: Schedule) -> Executable:
        return CpuExecutable(schedule, self._arenas, self.options.limits)
