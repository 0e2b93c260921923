"""How many cores this process may keep busy."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def available_cores(membership: Path = Path("/proc/self/cgroup"), groups: Path = Path("/sys/fs/cgroup")) -> int:
    """Return the count that both the affinity mask and the control groups' quotas allow."""
    return max(1, min([len(os.sched_getaffinity(0)), *_quotas(membership, groups)]))


def _quotas(membership: Path, groups: Path) -> Iterator[int]:
    """Yield the whole cores that each group above this process allows. More threads than that get throttled."""
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)  # versions 1 and 2
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError):  # A container sees only some of the groups above it.
                quota, period = " ".join((groups / controllers / group / name).read_text() for name in files).split()
                if quota.isdigit():
                    yield int(quota) // int(period)
