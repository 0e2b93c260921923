"""Turns tasks into a device's steps, and falls back to NumPy where it has no kernel."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from opgraph.errors import Error
from opgraph.kernels.device import Device
from opgraph.kernels.tasks import ArrayCall, DynamicKernel, NativeKernel, Step, Task, Tensor, Unsupported, cast_task
from opgraph.registry import dispatch
from opgraph.registry.calls import call_kernel
from opgraph.registry.inference import node_title
from opgraph.registry.schema import Op
from opgraph.registry.table import find_op
from opgraph.shape_inference.tensor_type import TensorType


def refuse_fallback(device: Device, op: str, name: str, reason: str) -> None:
    if device.options.strict and device.name != "reference":
        raise Error(f"{node_title(op, name)} would fall back to NumPy, which strict=True forbids: {reason}")


def _op_of(task: Task) -> Op:
    return task.users_op or find_op(task.op)


def lower(task: Task, device: Device) -> list[Step]:
    """Return a task's steps. This is the one place where a kernel is chosen."""
    if control := task.attrs.get("control") if task.op in ("cond", "while_loop") else None:
        return [Step(control.name.lower().replace("_", " "), control, task.operands, (), task=task)]
    op, is_fused = _op_of(task), len(task.members) > 1
    kernel = dispatch.kernel(op, device.name)
    has_pitch = any(tensor.pitch for tensor in (*task.operands, *task.results))
    try:
        if any(all(tensor.size == 0 for tensor in member.outputs) for member in task.members) and not op.effect:
            if not is_fused:
                return []
            raise Unsupported("a result is empty")
        if has_pitch and not (isinstance(kernel, NativeKernel) and kernel.takes_pitch):
            raise Unsupported("a tensor is not dense")
        if isinstance(kernel, NativeKernel):
            steps = list(kernel.prepare(task, device))
            for step in steps:
                step.task = step.task or task
            return steps
        if kernel is None or is_fused:
            raise Unsupported(f"{op.name} has no {device.name} kernel")
        if isinstance(kernel, DynamicKernel) and (
            reason := kernel.objection([x.dtype for x in task.inputs if x], task.attrs)
        ):
            raise Unsupported(reason)
    except Unsupported as refusal:
        if is_fused or has_pitch:
            parts = [replace(member, before=(), after=()) for member in task.members] if is_fused else _dense(task)
            return [step for part in parts for step in lower(part, device)]
        if not task.is_from_sizes:
            refuse_fallback(device, task.op, task.name, str(refusal))
        return [_array_step(task, dispatch.kernel(op, "reference"), "numpy", on_host=True, fallback=str(refusal))]
    except Error as error:
        raise Error(f"{node_title(task.op, task.name)}: {error}") from error
    on_host = device.name != "cuda"
    library = "numpy" if on_host else "cupy"
    return [_array_step(task, kernel, library if op.file is None else op.kernels[device.name], on_host)]


def _dense(task: Task) -> list[Task]:
    """Return the task on dense tensors, between the tasks that copy to and from those that have a pitch."""
    dense = {x: Tensor(x.dtype, x.shape) for x in (*task.operands, *task.outputs) if x.pitch}
    inputs, outputs = tuple(x and dense.get(x, x) for x in task.inputs), tuple(dense.get(y, y) for y in task.outputs)
    loads = [cast_task(task.name, x, dense[x]) for x in task.operands if x in dense and x.size]
    return [
        *loads,
        replace(task, inputs=inputs, outputs=outputs),
        *(cast_task(task.name, dense[y], y) for y in task.outputs if y in dense),
    ]


def _array_step(task: Task, kernel: Callable[..., Any], label: str, on_host: bool, fallback: str = "") -> Step:
    op, types = _op_of(task), [TensorType(tensor.dtype, tensor.shape) for tensor in task.outputs]

    def function(*arrays: Any) -> Sequence[Any]:
        given = iter(arrays)
        inputs = [None if tensor is None else next(given) for tensor in task.inputs]
        return call_kernel(kernel, op, task.name, inputs, task.attrs, types)

    reads = [tensor for tensor in task.inputs if tensor is not None]
    return Step(label, ArrayCall(function, on_host, fallback), reads, task.outputs, task=task)
