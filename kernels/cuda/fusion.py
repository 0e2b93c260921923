"""Merges tasks so that fewer tensors pass through the GPU's memory."""

from collections.abc import Sequence
from dataclasses import replace

from opgraph.kernels.cuda.epilogue import is_depthwise, read_epilogue
from opgraph.kernels.cuda.formulas import FORMULAS, INTEGER_FAULTS
from opgraph.kernels.fusion import fuse_chains, readers_by_root
from opgraph.kernels.tasks import Task, Tensor
from opgraph.kernels.transposes import absorb_transposes

_LARGEST_GROUP = 16  # ops; their operands must fit a kernel's registers and its arguments


def fuse_tasks(tasks: Sequence[Task]) -> list[Task]:
    return _join_last_passes(_group_elementwise(fuse_chains(absorb_transposes(tasks), _extends_epilogue)))


def _extends_epilogue(head: Task, task: Task) -> bool:
    return head.op in ("conv", "matmul") and read_epilogue(head, (*head.after, task)) is not None


def _is_groupable(task: Task) -> bool:
    # An op that can fail stays alone, so that the error names its node.
    can_fail = task.op in INTEGER_FAULTS and task.input(0).dtype.kind in "iu"
    return task.elementwise and task.op in FORMULAS and not can_fail


def _group_elementwise(tasks: Sequence[Task]) -> list[Task]:
    """Move each elementwise task into the group that holds all its readers, which runs in its last member's place."""
    readers = readers_by_root(tasks)
    group_of: dict[Task, list[Task]] = {}
    placed: list[list[Task]] = []
    for task in reversed(tasks):
        group = _group_of_readers(task, readers[task.outputs[0]], group_of) if _is_groupable(task) else None
        if group is None:
            placed.append(group := [])
        group.insert(0, task)
        if _is_groupable(task):
            group_of[task] = group
    return [replace(first, after=tuple(rest)) if rest else first for first, *rest in reversed(placed)]


def _group_of_readers(task: Task, readers: Sequence[Task], group_of: dict[Task, list[Task]]) -> list[Task] | None:
    result = task.outputs[0]
    group = group_of.get(readers[0]) if readers else None
    if group is None or len(group) >= _LARGEST_GROUP:
        return None
    return (
        group if all(group_of.get(reader) is group and _reads_in_step(reader, result) for reader in readers) else None
    )


def _reads_in_step(reader: Task, tensor: Tensor) -> bool:
    """Whether each element of the reader's result needs just the element of the tensor in the same place."""
    through_view = any(operand is not tensor and operand.root is tensor for operand in reader.operands)
    return reader.outputs[0].shape == tensor.shape and not through_view


def _ends_elementwise(task: Task) -> bool:
    return task.op in ("normalize_batch", "normalize_batch_grad") or is_depthwise(task)


def _join_last_passes(tasks: Sequence[Task]) -> list[Task]:
    """Move a group into the last pass of the task whose result only it reads, if its other operands are ready."""
    readers = readers_by_root(tasks)
    written_at = {tensor: place for place, task in enumerate(tasks) for m in task.members for tensor in m.outputs}
    joined: dict[Task, Task] = {}
    absorbed: set[Task] = set()
    for place, task in enumerate(tasks):
        if not _ends_elementwise(task) or len(readers[task.outputs[0]]) != 1:
            continue
        result = task.outputs[0]
        (group,) = readers[result]
        others = (operand.root for operand in group.operands if operand is not result)
        if (
            _is_groupable(group)
            and _reads_in_step(group, result)
            and all(written_at.get(t, -1) < place for t in others)
        ):
            joined[task] = replace(task, after=group.members)
            absorbed.add(group)
    return [joined.get(task, task) for task in tasks if task not in absorbed]
