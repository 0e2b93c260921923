"""Keeps Python's cycle collector out of the building of large graphs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from opgraph.system import after_fork

_pauses: list[None] = []  # one entry for each pause in progress


@contextmanager
def collector_paused() -> Iterator[None]:
    """It would walk a growing graph again and again and find little, which makes the time grow faster than the size."""
    if not gc.isenabled():
        yield
        return
    _pauses.append(None)
    gc.disable()
    try:
        yield
    finally:
        _resume()


@contextmanager
def kept_for_good() -> Iterator[None]:
    """Around imports. What they make goes straight to the oldest generation, and is not walked twice on its way."""
    with collector_paused():
        yield
        if not gc.get_freeze_count():  # A program's own frozen objects must stay so.
            gc.freeze()
            gc.unfreeze()


def _resume() -> None:
    if _pauses:
        gc.enable()
        del _pauses[-1:]


after_fork(_resume)  # the thread that would end the pause is not in the child
