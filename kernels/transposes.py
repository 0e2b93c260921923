"""Lets attention read and write through the transposes that split and join its heads."""

from collections.abc import Sequence
from dataclasses import replace

from opgraph.kernels.fusion import readers_by_root
from opgraph.kernels.tasks import Task, Tensor
from opgraph.shape_inference.helpers import positions


def order_of(transpose: Task) -> tuple[int, ...]:
    rank, axes = len(transpose.outputs[0].shape), transpose.attrs["axes"]
    return tuple(reversed(range(rank)) if axes is None else positions(axes, rank))


def stored_input(task: Task, position: int) -> tuple[Tensor, tuple[int, ...]]:
    """Return the tensor in memory behind an input, and the order in which the task sees its axes."""
    tensor = task.input(position)
    for transpose in task.before:
        if transpose.outputs[0] is tensor:
            return transpose.input(0), order_of(transpose)
    return tensor, tuple(range(len(tensor.shape)))


def absorb_transposes(tasks: Sequence[Task]) -> list[Task]:
    """Move into each attention the transposes that serve it alone, and leave the last axis where it is."""
    readers = readers_by_root(tasks)
    free = {task for task in tasks if task.op == "transpose" and order_of(task)[-1:] == (3,)}
    writers = {task.outputs[0]: task for task in free}
    absorbed: set[Task] = set()

    def passes_only_to(tensor: Tensor, reader: Task) -> bool:
        through_view = any(operand is not tensor and operand.root is tensor for operand in reader.operands)
        return readers[tensor] == [reader] and not tensor.external and not through_view

    def grown(task: Task) -> Task:
        factors = (x for x in dict.fromkeys(map(task.input, range(3))) if x is not task.inputs[3])
        before = [
            writers[x] for x in factors if x in writers and writers[x] not in absorbed and passes_only_to(x, task)
        ]
        y = task.outputs[0]
        after = [reader for reader in readers[y] if reader in free and passes_only_to(y, reader)]
        absorbed.update(before, after)
        return replace(task, before=tuple(before), after=tuple(after))

    fused = [grown(task) if task.op == "attention" else task for task in tasks]
    return [task for task in fused if task not in absorbed]
