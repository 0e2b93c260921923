"""What the Python code needs of the operating system, and what stands in where a system lacks it."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def after_fork(in_child: Callable[[], None]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=in_child)


def affinity() -> set[int]:
    """Return the CPUs on which the calling thread may run."""
    return os.sched_getaffinity(0) if sys.platform == "linux" else set(range(os.cpu_count() or 1))


@contextmanager
def affinity_kept() -> Iterator[None]:
    """Undo what the block does to the calling thread's affinity."""
    before = affinity()
    try:
        yield
    finally:
        if affinity() != before:
            os.sched_setaffinity(0, before)


def cpu_quotas(membership: Path = Path("/proc/self/cgroup"), mounts: Path = Path("/sys/fs/cgroup")) -> Iterator[int]:
    """Yield the whole cores that each control group above this process allows."""
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2
            roots, files = [mounts], ["cpu.max"]
        elif "cpu" in controllers.split(","):  # The mount may name them in another order, or name only some.
            roots, files = list(mounts.glob("*cpu*")), ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = Path(path.lstrip("/"))
        for group in (root / folder for root in roots for folder in (own, *own.parents)):
            with suppress(OSError):  # A container sees only some of the groups above it.
                quota, period = " ".join((group / name).read_text() for name in files).split()
                if quota.isdigit():
                    yield int(quota) // int(period)


def trim_heap() -> None:
    """Give the heap's free pages back to the system. Unasked, glibc does that only for those at the heap's end."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(ctypes.c_size_t(0))
