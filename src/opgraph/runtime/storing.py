"""Lets a segment write a session's updates over the old values, so that a step needs no second copy of the state.

Those writes come last, when nothing can fail any more. A run therefore stores all of its updates or none.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from opgraph.dtypes import STRING
from opgraph.graph.value import Value
from opgraph.kernels.device import Device
from opgraph.kernels.tasks import Control, Step, Tensor
from opgraph.passes.plan_graph import constant_of
from opgraph.runtime.blocks import copy_task
from opgraph.runtime.lowering import lower
from opgraph.runtime.staging import Kind, Stage


def storing_stage(stages: Sequence[Stage], outputs: Sequence[Value], stores: Mapping[Value, Value]) -> Stage | None:
    """Return a plan's only stage with the new values as its last outputs, if it can store them over their inputs."""
    if len(stages) != 1 or stages[0].kind is not Kind.SIZED or not stores.keys().isdisjoint(outputs):
        return None
    if any(old.type.without_values() != new.type.without_values() for old, new in stores.items()):
        return None
    if any(old.dtype == STRING for old in stores):  # A segment would copy their addresses, and own none of them.
        return None
    (stage,), only_stored = stages, set(stores.values()).difference(outputs)
    passed_on = [new for new in stores.values() if new.node.op.name == "input" and constant_of(new) is None]
    inputs = list(dict.fromkeys([*stage.inputs, *stores, *passed_on]))
    return replace(
        stage, inputs=inputs, outputs=[*(y for y in stage.outputs if y not in only_stored), *stores.values()]
    )


def with_stores(steps: Sequence[Step], stores: Mapping[Tensor, Tensor], device: Device) -> tuple[list[Step], int]:
    """Return steps that leave each new tensor in its old one, and the number of the first that may write an old one."""
    early, late = _split(steps, {*stores, *stores.values()})
    last_readers = {tensor.root: step for step in late for tensor in step.reads}
    fitting = {
        new
        for step in late
        for new in step.writes
        if new in stores
        and last_readers.get(old := stores[new], step) is step
        and all(tensor in step.reads_in_place for tensor in step.reads if tensor.root is old)
    }
    copies = [
        step for new, old in stores.items() if new not in fitting for step in lower(copy_task("", new, old), device)
    ]
    for new in fitting:
        new.base = stores[new]
    return [*early, *late, *copies], len(early)


def _split(steps: Sequence[Step], state: Set[Tensor]) -> tuple[list[Step], list[Step]]:
    """Return the other steps, and those that work on the state and can wait until the others are done."""
    writers = Counter(tensor.root for step in steps for tensor in step.writes)
    early, late, needed, depth = [], [], set[Tensor](), 0
    for step in reversed(steps):
        if isinstance(step.launch, Control):
            depth += (step.launch in (Control.END_IF, Control.END_WHILE)) - (step.launch in (Control.IF, Control.WHILE))
        if (
            step.reads_in_place
            and not depth
            and all(y.base is None and writers[y] == 1 and y not in needed for y in step.writes)
            and not state.isdisjoint(tensor.root for tensor in (*step.reads, *step.writes))
        ):
            late.append(step)
        else:
            early.append(step)
            needed.update(tensor.root for tensor in step.reads)
    return early[::-1], late[::-1]
