"""What the planner asks of a device (tasks over tensors), and what it gets back (steps)."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from opgraph.dtypes import DType
from opgraph.kernels.constants import Constant


@dataclass(eq=False, slots=True)
class Tensor:
    """A row-major tensor of a segment, with no address yet.

    `fuse` may see symbolic sizes, and a kernel traced ones (shape_inference/tracing.py). Both compute like ints.
    """

    dtype: DType
    shape: tuple[int, ...]
    constant: Constant | None = None
    base: Tensor | None = None  # set for a view, which starts `offset` bytes into its base
    offset: int = 0
    external: bool = False  # an input or a result of its block, which must keep memory of its own
    pitch: int = 0  # for a view that is not dense, how many elements apart the rows of its last axis start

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
    has_free_sizes: bool = False  # it is prepared again for each new shape, so that must compile nothing
    is_from_sizes: bool = False  # it depends on nothing but sizes and constants
    traits: tuple[str, ...] = ()  # those of its op
    users_op: Any = None  # the declaration of a user's op, whose name may be another's by now
    invariant_inputs: tuple[int, ...] = ()  # the positions of those that no turn of the loop around it changes

    def has(self, trait: str) -> bool:
        return trait in self.traits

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
        if not (self.before or self.after):
            return list(dict.fromkeys(filter(None, self.inputs)))
        read = dict.fromkeys([tensor for member in self.members for tensor in member.inputs if tensor])
        for member in self.members:
            for tensor in member.outputs:
                read.pop(tensor, None)
        return list(read)

    @property
    def results(self) -> list[Tensor]:
        """The tensors that the members compute and none of them reads."""
        if not (self.before or self.after):
            return list(self.outputs)
        read = {tensor for member in self.members for tensor in member.inputs}
        return [tensor for member in self.members for tensor in member.outputs if tensor not in read]


def cast_task(name: str, source: Tensor, target: Tensor) -> Task:
    """Return the elementwise task that copies a tensor, in the target's dtype."""
    return Task("cast", name, (source,), (target,), {"dtype": target.dtype}, elementwise=True)


@dataclass(eq=False, slots=True)
class Step:
    """A prepared piece of work: all that is left is to launch it on the addresses of its tensors."""

    kernel: str  # as `explain()` shows it
    launch: Any  # an `ArrayCall`, a `Control`, or whatever the device's `link` understands
    reads: Sequence[Tensor]
    writes: Sequence[Tensor]
    scratch: Tensor | None = None  # working memory, placed for this step alone
    # A written tensor may take the address of a read one that dies here. The launch must work either way.
    may_overwrite: Mapping[Tensor, Tensor] = field(default_factory=dict)
    task: Task | None = None  # set by the planner
    is_invariant: bool = False  # it reads only `invariant_inputs` and cannot fail, so it runs before the loop
    # A step that cannot fail may name the reads whose memory any of its writes can take, even that of an input.
    reads_in_place: Sequence[Tensor] = ()


@dataclass(frozen=True, eq=False, repr=False)
class ArrayCall:
    """The launch of a kernel that is a function on arrays: `function(*reads)` returns the `writes`."""

    function: Callable[..., Sequence[Any]]
    on_host: bool  # it takes NumPy arrays, whatever the device
    fallback: str = ""  # why the device has no kernel of its own for the task


class Control(Enum):
    """The launch of a step that decides which comes next, for a device that `has_jumps`. They nest as brackets do."""

    IF = auto()  # reads a bool
    ELSE = auto()
    END_IF = auto()
    WHILE = auto()  # reads a bool
    END_WHILE = auto()  # reads the run's int64 count of the turns that are left, and lowers it


class Unsupported(Exception):  # noqa: N818  (a refusal that the planner expects, not an error)
    """A native kernel declines a task. The message is the reason that `explain()` shows."""


@dataclass(frozen=True, eq=False, repr=False)
class NativeKernel:
    """A kernel that is prepared for each shape: `prepare(task, device)` returns its steps.

    Use it as a decorator. It may return no step, after making its result a view.
    """

    prepare: Callable[[Task, Any], Sequence[Step]]
    takes_pitch: bool = False  # Any other kernel gets dense copies of the tensors that have a pitch.
    lacks: tuple[str, ...] = ()  # Optional inputs of a fused op. A call that gives one is expanded.


@dataclass(frozen=True, eq=False, repr=False)
class DynamicKernel:
    """A device's own function on host arrays, for an op whose sizes depend on its data. Use it as a decorator.

    `objection(dtypes, attrs)` gives the reason why the reference kernel must run in its place, if there is one.
    """

    function: Callable[..., Any]
    objection: Callable[[Sequence[DType | None], Mapping[str, Any]], str] = lambda dtypes, attrs: ""

    def __call__(self, *arrays: Any, **attrs: Any) -> Any:
        return self.function(*arrays, **attrs)
