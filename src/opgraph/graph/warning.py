"""Warnings that point at the user's line, however deep in the library they arise."""

import inspect
import itertools
import warnings


def warn_user(message: str) -> None:
    """Python shows a warning once for each line that it points at, so a line of the library would hide later ones."""
    import traceback

    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(inspect.currentframe()))
    inside = itertools.takewhile(lambda module: module.partition(".")[0] == "opgraph", modules)
    warnings.warn(message, UserWarning, stacklevel=len(list(inside)) + 1)
