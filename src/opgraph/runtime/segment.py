"""A run of nodes whose shapes are all known, prepared as one executable of a device."""

from collections.abc import Sequence
from typing import Any

from opgraph.dtypes import name_of
from opgraph.graph.value import Node, Value
from opgraph.kernels.device import Device, Schedule
from opgraph.kernels.tasks import ArrayCall, Step, Task, Tensor
from opgraph.passes.layouts import order_of
from opgraph.passes.plan_graph import constant_of
from opgraph.runtime.context import Part, Run, Timing
from opgraph.runtime.lowering import lower
from opgraph.runtime.memory import place
from opgraph.runtime.ordering import in_running_order


class Segment(Part):
    results_are_new = True

    def __init__(
        self, nodes: Sequence[Node], inputs: Sequence[Value], outputs: Sequence[Value], device: Device
    ) -> None:
        tensors = {value: _tensor(value, external=True) for value in inputs}
        tasks = [task for node in in_running_order(nodes) if (task := _task(node, tensors, device.options.optimize))]
        results = []
        for value in outputs:
            result = tensors[value].root
            if result.external or result.constant is not None:  # a view of memory that the caller may not own
                result = _tensor(value)
                tasks += [Task("identity", value.node.name, (tensors[value],), (result,), {})] * bool(result.size)
            result.external = True
            results.append(result)
        if device.options.optimize:
            tasks = device.fuse(tasks)
        steps = [step for task in tasks for step in lower(task, device)]
        assert all(result.base is None for result in results), "a kernel made a result a view"
        self.schedule = Schedule(steps, [tensors[value] for value in inputs], results, *place(steps, device.alignment))
        self._executable = device.link(self.schedule)
        shapes = (value.type.dims for value in outputs)
        self._reshaped = [(at, shape) for at, shape in enumerate(shapes) if shape != results[at].shape]

    def run(self, values: Sequence[Any], run: Run) -> Sequence[Any]:
        if run.timings is not None:
            for step, seconds in zip(self.schedule.steps, self._executable.time_steps(values), strict=True):
                run.timings.append(Timing(step.task.name if step.task else "", step.kernel, seconds, step.task))
        results = self._executable.run(values)
        for at, shape in self._reshaped:
            results[at] = results[at].reshape(shape)
        return results

    def describe(self) -> list[str]:
        steps = self.schedule.steps
        return [f"segment: {len(steps)} steps, arena of {self.schedule.arena_bytes:,} bytes", *map(_describe, steps)]


def _tensor(value: Value, *, external: bool = False) -> Tensor:
    assert value.dtype is not None
    return Tensor(value.dtype, value.type.dims, constant_of(value), external=external)


def _task(node: Node, tensors: dict[Value, Tensor], optimize: bool) -> Task | None:
    """Give a node's results their tensors, and return its task if there is work to do."""
    outputs = tuple(map(_tensor, node.outputs))
    for value, tensor in zip(node.outputs, outputs, strict=True):
        tensors[value] = tensor
    if node.op.name == "constant" or not (node.op.effect or any(tensor.size for tensor in outputs)):
        return None
    inputs = tuple(None if value is None else tensors[value] for value in node.inputs)
    if node.op.name == "reshape" or (optimize and node.op.name == "transpose" and _moves_nothing(node)):
        outputs[0].base = inputs[0]
        return None
    if node.op.file is not None:
        return Task(node.op.name, node.name, inputs, outputs, node.attrs, users_op=node.op)
    return Task(node.op.name, node.name, inputs, outputs, node.attrs, node.op.elementwise)


def _moves_nothing(transpose: Node) -> bool:
    longer = [axis for axis in order_of(transpose) if transpose.input(0).type.dims[axis] != 1]
    return longer == sorted(longer)


def _describe(step: Step) -> str:
    assert step.task is not None
    work = " + ".join(member.op for member in step.task.members)
    results = ", ".join(f"{name_of(tensor.dtype)}{list(tensor.shape)}" for tensor in step.writes)
    fallback = step.launch.fallback if isinstance(step.launch, ArrayCall) else ""
    return f'  {work} "{step.task.name}" -> {results}  [{step.kernel}{f": {fallback}" if fallback else ""}]'
