"""Loads the compiled extension. The other modules of the cpu device get it from here."""

import os

from opgraph.kernels.cpu import NoExtensionError
from opgraph.system import affinity_kept

__all__ = ["native"]

# OpenMP reads this once, as it loads. By default a waiting thread spins for milliseconds, which starves the
# thread that it waits for whenever another process shares the cores.
_SPIN_COUNT = "GOMP_SPINCOUNT"
_user_chose = _SPIN_COUNT in os.environ or "OMP_WAIT_POLICY" in os.environ
if not _user_chose:
    os.environ[_SPIN_COUNT] = "2000"
try:
    # With OMP_PROC_BIND, OpenMP binds the thread that loads it to one core, and so all that this thread starts.
    with affinity_kept():
        import opgraph._native as native
except ImportError as error:
    raise NoExtensionError(
        f"the cpu device needs opgraph's compiled extension, which does not load ({error}). It is built on Linux "
        "with a C++20 compiler. There, `pip install --verbose .` in the checkout shows why a build fails."
    ) from error
finally:
    if not _user_chose:
        del os.environ[_SPIN_COUNT]
