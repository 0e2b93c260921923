"""A lock that a forked child can take, though another thread of its parent held it."""

import threading
import weakref

from opgraph.system import after_fork


class ForkSafeLock:
    """Use it as `with lock.current:`, and never keep `current`, since a fork replaces it."""

    def __init__(self) -> None:
        self.current = threading.RLock()
        _locks.add(self)


_locks: weakref.WeakSet[ForkSafeLock] = weakref.WeakSet()


def _renew_locks() -> None:
    for lock in _locks:
        lock.current = threading.RLock()


after_fork(_renew_locks)
