"""The cpu device: oneDNN and the project's own kernels, run by a step loop in C++."""

import warnings
from functools import cache

from opgraph.errors import Error
from opgraph.kernels import reference
from opgraph.kernels.device import Device
from opgraph.options import Options


class NoExtensionError(Error):
    """The compiled extension was not built, or does not load."""


def open_device(options: Options) -> Device:
    try:
        from opgraph.kernels.cpu.device import CpuDevice
    except NoExtensionError as error:
        if options.strict:
            raise
        _warn_once(f'Running on device="reference", which is NumPy and much slower, because {error}')
        return reference.open_device(options)
    return CpuDevice(options)


@cache
def _warn_once(message: str) -> None:
    warnings.warn(message, stacklevel=5)  # the line that makes the session
