"""Grows tasks into chains, for the devices' `fuse`."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from opgraph.kernels.tasks import Task, Tensor


def readers_by_root(tasks: Sequence[Task]) -> dict[Tensor, list[Task]]:
    """Return the tasks that read each tensor's memory, through a view or not."""
    readers: dict[Tensor, list[Task]] = defaultdict(list)
    for task in tasks:
        for root in dict.fromkeys(tensor.root for tensor in task.operands):
            readers[root].append(task)
    return readers


def viewed_roots(task: Task) -> set[Tensor]:
    """Return the tensors that a task reads through a view."""
    return {tensor.root for tensor in task.operands if tensor.base is not None}


def fuse_chains(tasks: Sequence[Task], absorbs: Callable[[Task, Task], bool]) -> list[Task]:
    """Move each task into the `after` of the one whose result only it reads, where `absorbs(head, task)`.

    Other operands of an absorbed task may be computed later than the head, so a chain runs
    in the place of its last member. Of two possible heads the later one wins, since the
    other's result is then ready to serve as a residual.
    """
    readers = readers_by_root(tasks)
    chains: list[Task | None] = []
    open_ends: dict[Tensor, int] = {}
    for task in tasks:
        ends = [tensor for tensor in task.operands if tensor in open_ends and len(task.members) == 1]
        grown, viewed = task, viewed_roots(task)
        for end in sorted(ends, key=open_ends.__getitem__, reverse=True):
            head = chains[open_ends[end]]
            if head is not None and end not in viewed and absorbs(head, task):
                grown, chains[open_ends[end]] = replace(head, after=(*head.after, task)), None
                break
        # A head's other results could be read before the chain's new place.
        if len(results := grown.results) == 1:
            result = results[0]
            if result.base is None and not result.external and len(readers[result]) == 1:
                open_ends[result] = len(chains)
        chains.append(grown)
    return [chain for chain in chains if chain is not None]
