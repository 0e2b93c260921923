"""The work of a step on the GPU, and the way to prepare a launch of one of our own kernels."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opgraph.dtypes import INT32, Array, DType
from opgraph.kernels.constants import Constant
from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.compiler import THREADS, Kernel, load_kernel
from opgraph.kernels.tasks import Step, Tensor

# A tensor or None is a pointer, an int a Word, a float a double, and a tuple a struct.
Argument: TypeAlias = "Tensor | int | float | tuple[Argument, ...] | None"
Arguments: TypeAlias = tuple[Argument, ...]
AddressOf: TypeAlias = Callable[[Tensor], int]

FAULT_FLAG = Tensor(INT32, ())  # stands for the flag that a kernel sets when it meets a value that it must refuse
PACK_BYTES = 16  # the widest load, to which every tensor is aligned
BUSY_THREADS = 1 << 17  # enough to keep the largest GPUs busy
_LARGE = 1 << 30  # leaves room in 32 bits for the sum of two positions


class Bound(NamedTuple):
    """A launch's only cause for a fault is one of these indexes outside range(limit)."""

    indexes: Tensor
    limit: int
    is_proof: bool = True  # whether all of them lie inside once the launch has ended with no fault


class Launch(ABC):
    """Work that is only queued, allocates nothing and waits for nothing, so that a CUDA graph can hold it."""

    fault: str = ""  # what it means when the launch sets its FAULT_FLAG
    bound: Bound | None = None

    @abstractmethod
    def start(self, address_of: AddressOf, card: Card, stream: Any) -> None:
        """Queue the work on a stream."""


@dataclass(frozen=True)
class KernelLaunch(Launch):
    """A kernel of source/ with its arguments."""

    kernel: Kernel
    blocks: tuple[int, int]
    arguments: Arguments
    fault: str = ""
    bound: Bound | None = None

    def bind(self, address_of: AddressOf) -> list[Any]:
        """Return the arguments as NumPy values with the bytes that the kernel takes."""

        def word(leaf: Any) -> Any:
            return address_of(leaf) if isinstance(leaf, Tensor) else leaf or 0

        def value(argument: Argument) -> Any:
            if isinstance(argument, tuple):
                return as_struct([word(leaf) for leaf in _leaves(argument)])
            return np.float64(argument) if isinstance(argument, float) else np.int64(word(argument))

        return [value(argument) for argument in self.arguments]

    def start(self, address_of: AddressOf, card: Card, stream: Any) -> None:
        load_kernel(self.kernel, card)(self.blocks, (THREADS,), self.bind(address_of), stream=stream)


def as_struct(words: Sequence[int]) -> Array:
    """Return words in the form that CuPy passes to a kernel by value."""
    return np.array(words, np.int64).view(_struct_type(len(words)))


@cache
def _struct_type(words: int) -> DType:
    return np.dtype([("words", np.int64, (words,))])


def _leaves(argument: Argument) -> Iterator[Argument]:
    if isinstance(argument, tuple):
        for field in argument:
            yield from _leaves(field)
    else:
        yield argument


def instance(template: str, *parameters: DType | int | str) -> str:
    """Return the C++ name of a template's instance. source/common.cuh gives each dtype its NumPy name."""
    return f"{template}<{', '.join(str(p).lower() if isinstance(p, bool) else str(p) for p in parameters)}>"


def kernel_step(
    file: str,
    name: str,
    arguments: Arguments,
    *,
    writes: Sequence[Tensor],
    threads: int,
    chunks: int = 1,
    generated: str = "",
    fault: str = "",
    bound: Bound | None = None,
) -> Step:
    """Return the step that runs the instance `name` on at least `threads` threads, `chunks` times over."""
    leaves = list(_leaves(arguments))
    tensors = [leaf for leaf in leaves if isinstance(leaf, Tensor) and leaf is not FAULT_FLAG]
    counts = [threads, *(tensor.root.size for tensor in tensors), *(abs(n) for n in leaves if isinstance(n, int))]
    kernel = Kernel(file, name, generated, large=max(counts) >= _LARGE)
    launch = KernelLaunch(kernel, (max(1, divide_up(threads, THREADS)), chunks), arguments, fault, bound)
    reads = [tensor for tensor in dict.fromkeys(tensors) if tensor not in writes]
    return Step(f"cuda {name.partition('<')[0]}", launch, reads, writes)


def divide_up(count: int, size: int) -> int:
    return -(-count // size)


def power_of_two(least: int) -> int:
    """Return the smallest power of two that is not below `least`."""
    return 1 << max(least - 1, 0).bit_length()


def widest_pack(*dtypes: DType) -> int:
    """Return the most neighbouring elements that one thread should move at once."""
    return min(8, PACK_BYTES // min(dtype.itemsize for dtype in dtypes))


def pack_width(run: int, *dtypes: DType) -> int:
    """Return how many of `run` neighbouring elements one thread should move at once."""
    width = widest_pack(*dtypes)
    while run % width:
        width //= 2
    return width


def constant_tensor(array: Array) -> Tensor:
    """Return a tensor for values that a kernel works out while it is prepared."""
    return Tensor(array.dtype, array.shape, Constant(array.dtype, array.shape, lambda: array))
