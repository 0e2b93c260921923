"""The few parts of CuPy that the runtime uses, on host memory. It checks bookkeeping, and is no GPU.

Work is done at once, or recorded while a stream captures. New memory holds NaN, and has guards at both ends.
"""

import contextlib
import ctypes
import math
from types import SimpleNamespace

import cupy as real_cupy
import numpy as np

_GUARD = 256  # bytes
_POISON = 0xFF  # NaN in every float type

allocations = []  # Never freed within a test, so that the guards can be checked at its end.


def _allocate(nbytes):
    block = np.full(nbytes + 3 * _GUARD, _POISON, np.uint8)
    start = _GUARD + -block.ctypes.data % _GUARD
    allocations.append((block[:start], block[start + nbytes :]))
    return block[start : start + nbytes]


def check_guards():
    intact = all((guard == _POISON).all() for guards in allocations for guard in guards)
    allocations.clear()
    assert intact, "a kernel wrote out of bounds"


class ndarray:  # noqa: N801  (CuPy's name)
    def __init__(self, shape, dtype, memory=None):
        memory = _allocate(math.prod(shape) * np.dtype(dtype).itemsize) if memory is None else memory
        self._array = memory.view(dtype).reshape(shape)

    shape = property(lambda self: self._array.shape)
    dtype = property(lambda self: self._array.dtype)
    data = property(lambda self: SimpleNamespace(ptr=self._array.ctypes.data))

    def __dlpack_device__(self):
        return 2, 0

    def __getitem__(self, key):
        return _wrap(self._array[key])

    def __setitem__(self, key, value):
        self._array[key] = value._array

    def reshape(self, *shape):
        return _wrap(self._array.reshape(*shape))

    def get(self):
        return self._array.copy()

    def copy(self):
        return asarray(self._array)


def _wrap(array):
    wrapped = ndarray.__new__(ndarray)
    wrapped._array = array
    return wrapped


empty = ndarray


def asarray(array, order="C", blocking=False):
    if isinstance(array, ndarray):
        return array if array._array.flags.c_contiguous else array.copy()
    result = ndarray(array.shape, array.dtype)
    result._array[...] = array
    return result


def asnumpy(array):
    return array.get() if isinstance(array, ndarray) else array


class Stream:
    def __init__(self, non_blocking=False):
        self._captured = None

    def queue(self, work):
        work() if self._captured is None else self._captured.append(work)

    def begin_capture(self):
        self._captured = []

    def end_capture(self):
        works, self._captured = self._captured, None
        return SimpleNamespace(launch=lambda stream: list(map(stream.queue, works)))

    def wait_event(self, event):
        pass

    def synchronize(self):
        pass


cuda = SimpleNamespace(
    Device=lambda index: contextlib.nullcontext(),
    Event=lambda disable_timing: SimpleNamespace(record=lambda stream: None, synchronize=lambda: None),
    MemoryPointer=lambda memory, offset: memory[offset:],
    Stream=Stream,
    UnownedMemory=lambda ptr, size, owner, device: np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(ptr)),
    alloc=lambda size: SimpleNamespace(ptr=_allocate(size).ctypes.data, mem=SimpleNamespace(size=size)),
    alloc_pinned_memory=_allocate,
    get_current_stream=Stream,
    memory=real_cupy.cuda.memory,
)
