"""What the planner asks of a device (tasks over tensors), and what it gets back (steps)."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opgraph.dtypes import DType
from opgraph.kernels.constants import Constant


@dataclass(eq=False)
class Tensor:
    """A dense row-major tensor of a segment. Its shape is known, and its address is not yet."""

    dtype: DType
    shape: tuple[int, ...]
    constant: Constant | None = None
    base: Tensor | None = None  # set for a view, which starts `offset` bytes into its base
    offset: int = 0
    external: bool = False  # an input or a result of the segment, so not the arena's to place

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def root(self) -> Tensor:
        """The tensor that owns this one's memory."""
        tensor = self
        while tensor.base is not None:
            tensor = tensor.base
        return tensor


@dataclass(eq=False)
class Task:
    """One core op on tensors of known shape, with its attributes written out for each axis.

    A device's `fuse` may move neighbouring tasks into `before` and `after`. The kernel of
    this task then does their work too, and the tensors between them are never stored.
    """

    op: str
    name: str  # of the user's node that it came from
    inputs: tuple[Tensor | None, ...]  # None for an optional input that was not given
    outputs: tuple[Tensor, ...]
    attrs: Mapping[str, Any]
    elementwise: bool = False
    before: tuple[Task, ...] = ()
    after: tuple[Task, ...] = ()
    users_op: Any = None  # the declaration of a user's op, whose name may be another's by now

    def input(self, position: int) -> Tensor:
        """Return an input that the op requires."""
        tensor = self.inputs[position]
        assert tensor is not None
        return tensor

    @property
    def members(self) -> tuple[Task, ...]:
        """This task and those fused into it, in the order in which they would run alone."""
        return (*self.before, self, *self.after)

    @property
    def operands(self) -> list[Tensor]:
        """The tensors that the members read and none of them computes."""
        inner = {tensor for member in self.members for tensor in member.outputs}
        read = (tensor for member in self.members for tensor in member.inputs)
        return list(dict.fromkeys(tensor for tensor in read if tensor is not None and tensor not in inner))

    @property
    def results(self) -> list[Tensor]:
        """The tensors that the members compute and none of them reads."""
        read = {tensor for member in self.members for tensor in member.inputs}
        return [tensor for member in self.members for tensor in member.outputs if tensor not in read]


@dataclass(eq=False)
class Step:
    """A prepared piece of work: all that is left is to launch it on the addresses of its tensors."""

    kernel: str  # as `explain()` shows it
    launch: Any  # an `ArrayCall`, or whatever the device's `link` understands
    reads: Sequence[Tensor]
    writes: Sequence[Tensor]
    scratch: Tensor | None = None  # working memory, placed for this step alone
    # A written tensor may take the address of a read one that dies here. The launch must work either way.
    may_overwrite: Mapping[Tensor, Tensor] = field(default_factory=dict)
    task: Task | None = None  # set by the planner


@dataclass(frozen=True)
class ArrayCall:
    """The launch of a kernel that is a function on arrays: `function(*reads)` returns the `writes`."""

    function: Callable[..., Sequence[Any]]
    on_host: bool  # it takes NumPy arrays, whatever the device
    fallback: str = ""  # why the device has no kernel of its own for the task


class Unsupported(Exception):  # noqa: N818  (a refusal that the planner expects, not an error)
    """A native kernel declines a task. The message is the reason that `explain()` shows."""


@dataclass(frozen=True)
class NativeKernel:
    """A kernel that is prepared once for known shapes: `prepare(task, device)` returns its steps.

    Use it as a decorator. It may return no step, after making its result a view.
    """

    prepare: Callable[[Task, Any], Sequence[Step]]
