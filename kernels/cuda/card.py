"""One GPU, and what all sessions share on it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

from opgraph.errors import Error
from opgraph.kernels.cuda.libraries import cupy, load_cudnn

_OLDEST_ARCHITECTURE = 80  # the first with bfloat16
_INSUFFICIENT_DRIVER = 35  # CUDA's status when the driver is old or missing


class Card:
    """A GPU. Planning needs only its `architecture` and `cudnn_target`, so a description can replace it."""

    def __init__(self, index: int, name: str, architecture: int) -> None:
        self.index, self.name, self.architecture = index, name, architecture
        self.library_lock = threading.RLock()  # A handle or a descriptor serves one thread at a time.

    @cached_property
    def cudnn_handle(self) -> int:
        with self.selected():
            return int(load_cudnn().create_handle())

    def cudnn_target(self) -> dict[str, Any]:
        """Return the keywords that tell a cuDNN graph which GPU it is for."""
        load_cudnn().set_stream(self.cudnn_handle, 0)  # The stream of its last launch may be gone.
        return {"handle": self.cudnn_handle}

    @contextmanager
    def selected(self) -> Iterator[None]:
        """Make this the current GPU, and explain it if its memory runs out."""
        try:
            with cupy.cuda.Device(self.index):
                yield
        except cupy.cuda.memory.OutOfMemoryError as error:
            raise Error(
                f"GPU {self.index} ({self.name}) is out of memory. {error} Use a smaller batch, a lower "
                "workspace_limit or a half-width precision, or free what other sessions and programs hold."
            ) from error


def current_card() -> Card:
    """Return CuPy's current GPU."""
    try:
        return _card(cupy.cuda.runtime.getDevice())
    except cupy.cuda.runtime.CUDARuntimeError as error:
        if error.status == _INSUFFICIENT_DRIVER:
            advice = "Install an NVIDIA driver for CUDA 13 (release 580 or later)"
        else:
            advice = "Check that nvidia-smi lists a GPU and that CUDA_VISIBLE_DEVICES does not hide it"
        raise Error(f'no GPU can be used ({error}). {advice}, or use device="cpu".') from error


@cache
def _card(index: int) -> Card:
    properties = cupy.cuda.runtime.getDeviceProperties(index)
    card = Card(index, properties["name"].decode(), 10 * properties["major"] + properties["minor"])
    if card.architecture < _OLDEST_ARCHITECTURE:
        raise Error(
            f"{card.name} has compute capability {card.architecture / 10}, and opgraph needs "
            f'{_OLDEST_ARCHITECTURE / 10} or later. Choose another GPU with CUDA_VISIBLE_DEVICES, or use device="cpu".'
        )
    return card
