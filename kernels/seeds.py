"""Where random ops get their numbers from."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

_seeded: "ContextVar[np.random.Generator | None]" = ContextVar("seeded_generator", default=None)


@contextmanager
def seeded(seed: int | None, run: int = 0) -> Iterator[None]:
    """Let a seed and the number of a run decide all that this thread draws in the block."""
    token = _seeded.set(None if seed is None else np.random.default_rng([run, seed]))
    try:
        yield
    finally:
        _seeded.reset(token)


def generator() -> "np.random.Generator":
    """Without a seed each draw asks the system, so there is no state that threads or a forked child could share."""
    return _seeded.get() or np.random.default_rng()
