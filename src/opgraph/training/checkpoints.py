"""A training run in a file, to go on from later."""

import os
from pathlib import Path

import numpy as np

from opgraph.errors import Error
from opgraph.runtime.session import Session
from opgraph.storage.atomic import replacing
from opgraph.storage.container import read_tensors, write_tensors

_PARAMETER = "parameter/"
_SEED, _RUNS = "random/seed", "random/runs"


def save_checkpoint(session: Session, path: str | os.PathLike[str]) -> None:
    """Write a run, all from one step: the weights, what the optimiser keeps, and the random state."""
    _check_arguments(session, path, "save_checkpoint")
    with session.state.write_lock.current:
        state, runs = session.state.snapshot(), session._seeded_runs
    tensors = {_PARAMETER + name: np.asarray(state[name], order="C") for name in state}
    if not tensors:
        raise Error("the session's graph has no parameters to save")
    if (seed := session._resources.options.seed) is not None:
        tensors |= {_SEED: np.frombuffer(str(seed).encode(), np.uint8), _RUNS: np.array(runs, np.int64)}
    with replacing(Path(path)) as draft:
        write_tensors(draft, tensors)


def load_checkpoint(session: Session, path: str | os.PathLike[str]) -> None:
    """Give a session the state that one of the same graph and optimiser saved. An error leaves its state as it is."""
    _check_arguments(session, path, "load_checkpoint")
    try:
        tensors = read_tensors(Path(path))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Error(f"cannot read the checkpoint {path}: {error}") from None
    saved = {key.removeprefix(_PARAMETER): array for key, array in tensors.items() if key.startswith(_PARAMETER)}
    if not saved:
        raise Error(f"{path} is no checkpoint. If it is a saved graph, open it with opgraph.load")
    if differing := sorted(saved.keys() ^ set(session.state)):
        owner = "the checkpoint" if differing[0] in saved else "the session"
        raise Error(f"{path} is of another graph or optimiser: only {owner} has the parameter {differing[0]!r}")
    seed = tensors[_SEED].tobytes().decode(errors="replace") if _SEED in tensors else None
    if seed not in (None, str(session._resources.options.seed)):
        raise Error(f"{path} is of a run with seed={seed}. Give the session that seed")
    session.state.assign(saved)
    session._seeded_runs = int(tensors.get(_RUNS, 0))


def _check_arguments(session: Session, path: str | os.PathLike[str], function: str) -> None:
    if not isinstance(session, Session) or not isinstance(path, str | os.PathLike):
        raise Error(f"{function} needs a Session and the path of a file, not {session!r} and {path!r}")
