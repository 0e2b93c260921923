"""Elementwise ops, any number of them in one generated kernel."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any

from opgraph.dtypes import INTEGERS, DType, accumulator
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.formulas import FORMULAS, INTEGER_FAULTS
from opgraph.kernels.cuda.maps import Map, broadcast
from opgraph.kernels.tasks import NativeKernel, Step, Task, Tensor, Unsupported


@NativeKernel
def chain(task: Task, device: CudaDevice) -> list[Step]:
    return [finish_program(Map(task.outputs[0].shape), {}, task.members)]


def finish_program(program: Map, known: Mapping[Tensor, str], tasks: Sequence[Task], head: str = "") -> Step:
    """Add elementwise tasks to a program that has computed the `known` tensors, and store what is needed later."""
    values = dict(known)
    read: set[Tensor] = set()
    for task in tasks:
        inputs = [task.input(position) for position in range(len(task.inputs))]
        operands = [values.get(tensor) or program.load(broadcast(tensor, program.space)) for tensor in inputs]
        values[task.outputs[0]] = program.compute(task.outputs[0].dtype, _expression(task, operands))
        if task.op in INTEGER_FAULTS and inputs[0].dtype in INTEGERS:
            program.faults.append(INTEGER_FAULTS[task.op])
        read.update(inputs)
    for tensor, value in values.items():
        if tensor not in read or tensor.external:
            program.store(broadcast(tensor, program.space), value)
    return program.step(" + ".join(filter(None, [head, *(task.op for task in tasks)])))


def _expression(task: Task, operands: Sequence[str]) -> str:
    if task.op not in FORMULAS:
        raise Unsupported(f"{task.op} has no CUDA formula")
    wide = accumulator(task.input(0).dtype)
    attrs = {name: _literal(value, wide) for name, value in task.attrs.items()}
    return FORMULAS[task.op].format(*operands, T=wide, **attrs)


def _literal(value: Any, dtype: DType) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value).lower()
    (bits,) = struct.unpack("Q", struct.pack("d", value))  # exact, and able to spell infinity
    return f"{dtype}(__longlong_as_double({bits:#x}ull))"
