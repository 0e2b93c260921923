"""A training run in a file, to go on from later."""

import os
from pathlib import Path

import numpy as np

from opgraph.errors import Error
from opgraph.runtime.session import Session
from opgraph.storage.atomic import replacing
from opgraph.storage.container import read_tensors, write_tensors

_PARAMETER = "parameter/"


def save_checkpoint(session: Session, path: str | os.PathLike[str]) -> None:
    """Write the session's state, all from one step: the weights, and what the optimiser keeps."""
    _check_arguments(session, path, "save_checkpoint")
    state = session.state.snapshot()
    tensors = {_PARAMETER + name: np.asarray(state[name], order="C") for name in state}
    if not tensors:
        raise Error("the session's graph has no parameters to save")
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
    session.state.assign(saved)


def _check_arguments(session: Session, path: str | os.PathLike[str], function: str) -> None:
    if not isinstance(session, Session) or not isinstance(path, str | os.PathLike):
        raise Error(f"{function} needs a Session and the path of a file, not {session!r} and {path!r}")
