"""How many cores this process may keep busy, and how many threads a session takes by default."""

import os

from opgraph.kernels.cpu.extension import native
from opgraph.system import affinity, cpu_quotas


def available_cores() -> int:
    """Return the count that both the affinity and the quotas allow. More threads than a quota get throttled."""
    # With places, an OpenMP that another package loaded has narrowed this thread's own affinity to the first.
    cpus = set(native.openmp_cpus()) or affinity()
    return max(1, min([len(cpus), *cpu_quotas()]))


def default_threads(cores: int) -> int:
    """Return OMP_NUM_THREADS, which may list a count for each level of nesting. Like OpenMP, ignore a bad value."""
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(outermost) if outermost.isdecimal() and int(outermost) else cores
