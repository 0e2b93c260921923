"""The GPU's memory: arrays that come and go, constants, and the arena."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from opgraph.dtypes import STRING, DType
from opgraph.kernels.constants import Constant
from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.compiler import THREADS, Kernel, load_kernel
from opgraph.kernels.cuda.launches import PACK_BYTES, as_struct, divide_up, instance
from opgraph.kernels.cuda.libraries import cupy

_COPIES_AT_ONCE = 128  # Their table must fit the 4 KiB of a kernel's arguments.
_MOST_COPY_BLOCKS = 256
_DLPACK_CPU = 1

COPY_KERNEL = Kernel("transfer.cu", instance("copy_many", _COPIES_AT_ONCE))


def upload(array: Any) -> Any:
    """Return a dense, aligned array on the current GPU, which shares memory with `array` if that is one.

    Strings stay where they are.
    """
    if isinstance(array, np.ndarray | np.generic):
        return array if array.dtype == STRING else _copy_from_host(array)
    if not isinstance(array, cupy.ndarray):
        if array.__dlpack_device__()[0] == _DLPACK_CPU:
            return upload(np.from_dlpack(array))
        array = cupy.from_dlpack(array)
    array = cupy.asarray(array, order="C")
    return array.copy() if array.data.ptr % PACK_BYTES else array


def _copy_from_host(array: Any) -> Any:
    """`cupy.asarray` would fill in a single element, and write -0.0 as +0.0."""
    copy = cupy.ndarray(array.shape, array.dtype)
    if array.size:
        copy.set(np.require(array, requirements="C"))
    return copy


def constant_on(card: Card, constant: Constant, dtype: DType) -> Any:
    """Return a constant's copy on a GPU, which is made once for each dtype and lives as long as the constant."""

    def make(array: Any) -> Any:
        copy = _copy_from_host(array.astype(dtype, copy=False))
        cupy.cuda.get_current_stream().synchronize()  # Any stream may read it next.
        return copy

    return constant.form((card, dtype), make)


def copy_many(copies: Sequence[tuple[int, int, int]], card: Card, stream: Any) -> None:
    """Queue (source, target, bytes) copies between aligned addresses, in few launches."""
    for first in range(0, len(copies), _COPIES_AT_ONCE):
        batch = copies[first : first + _COPIES_AT_ONCE]
        table = [word for copy in batch for word in copy] + [0, 0, 0] * (_COPIES_AT_ONCE - len(batch))
        blocks = min(divide_up(max(table[2::3]) + 1, THREADS * PACK_BYTES), _MOST_COPY_BLOCKS)
        load_kernel(COPY_KERNEL, card)((blocks, len(batch)), (THREADS,), [as_struct(table)], stream=stream)


class Arena:
    """The working memory that all the plans of a session share. Their runs take turns, on the GPU too."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._memory: Any = None
        self._last_use: Any = None
        self._last_stream: Any = None
        self._in_use = False

    @contextmanager
    def held(self, nbytes: int, stream: Any) -> Iterator[Any]:
        """Yield a pointer to at least `nbytes`, for work on a stream. It moves only when it must grow."""
        with self._lock:
            if self._in_use:  # A user's kernel is calling ops in the middle of a run.
                yield cupy.cuda.alloc(nbytes)
                return
            if self._last_use is None:
                self._last_use = cupy.cuda.Event(disable_timing=True)
            if self._memory is None or self._memory.mem.size < nbytes:
                self._last_use.synchronize()
                self._memory = None
                self._memory = cupy.cuda.alloc(max(nbytes, 1))
            stream.wait_event(self._last_use)
            self._in_use = True
            try:
                yield self._memory
            finally:
                self._in_use = False
                self._last_use.record(stream)
                # CuPy hands the memory of the last run's results back to their stream, though this run may read them.
                if self._last_stream not in (None, stream):
                    self._last_stream.wait_event(self._last_use)
                self._last_stream = stream if isinstance(stream, cupy.cuda.Stream) else None  # Others may vanish.
