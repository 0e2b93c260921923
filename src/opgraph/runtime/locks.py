"""A lock that a forked child can take, though another thread of its parent held it."""

import os
import threading
import weakref


class Turns:
    """Use it as `with turns.lock:`, and never keep the lock itself, since a fork replaces it."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        _all_turns.add(self)


_all_turns: weakref.WeakSet[Turns] = weakref.WeakSet()


def _renew_locks() -> None:
    for turns in _all_turns:
        turns.lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_locks)
