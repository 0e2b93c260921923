"""Turns tasks into a device's steps, and falls back to NumPy where it has no kernel."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from opgraph.errors import Error
from opgraph.kernels.device import Device
from opgraph.kernels.tasks import ArrayCall, NativeKernel, Step, Task, Unsupported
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
    op = _op_of(task)
    kernel = dispatch.kernel(op, device.name)
    try:
        if isinstance(kernel, NativeKernel):
            return [replace(step, task=task) for step in kernel.prepare(task, device)]
        if kernel is None or len(task.members) > 1:
            raise Unsupported(f"{op.name} has no {device.name} kernel")
    except Unsupported as refusal:
        if len(task.members) > 1:
            alone = [replace(member, before=(), after=()) for member in task.members]
            return [step for member in alone for step in lower(member, device)]
        refuse_fallback(device, task.op, task.name, str(refusal))
        return [_array_step(task, dispatch.kernel(op, "reference"), "numpy", on_host=True, fallback=str(refusal))]
    except Error as error:
        raise Error(f"{node_title(task.op, task.name)}: {error}") from error
    on_host = device.name != "cuda"
    library = "numpy" if on_host else "cupy"
    return [_array_step(task, kernel, library if op.file is None else op.kernels[device.name], on_host)]


def _array_step(task: Task, kernel: Callable[..., Any], label: str, on_host: bool, fallback: str = "") -> Step:
    op, types = _op_of(task), [TensorType(tensor.dtype, tensor.shape) for tensor in task.outputs]

    def function(*arrays: Any) -> Sequence[Any]:
        given = iter(arrays)
        inputs = [None if tensor is None else next(given) for tensor in task.inputs]
        return call_kernel(kernel, op, task.name, inputs, task.attrs, types)

    reads = [tensor for tensor in task.inputs if tensor is not None]
    return Step(label, ArrayCall(function, on_host, fallback), reads, task.outputs, task=task)
