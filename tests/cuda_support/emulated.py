"""The `cuda` device with its own kernels run on the host. It checks their arithmetic, and is no GPU."""

from dataclasses import replace

import numpy as np

from cuda_support.described import H100
from cuda_support.host_kernels import launch_on_host
from opgraph.errors import Error
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.launches import FAULT_FLAG, PACK_BYTES
from opgraph.kernels.device import Device, Executable, locate
from opgraph.kernels.tasks import ArrayCall

_GUARD = 256  # bytes on each side of an allocation
_POISON = 0xFF  # NaN in every float type, so that reading what nothing wrote shows


class EmulatedDevice(CudaDevice):
    to_device = Device.to_device

    def __init__(self, options):
        super().__init__(replace(options, cudnn=False), H100)

    def link(self, schedule):
        return _EmulatedExecutable(schedule)


class _Memory:
    def __init__(self, schedule):
        self._blocks, self._arrays = [], {}
        arena = self._allocate(schedule.arena_bytes)
        for tensor, offset in schedule.offsets.items():
            self._arrays[tensor] = arena[offset : offset + tensor.nbytes].view(tensor.dtype)

    def _allocate(self, nbytes):
        block = np.full(nbytes + 2 * _GUARD + PACK_BYTES, _POISON, np.uint8)
        start = _GUARD + -block.ctypes.data % PACK_BYTES
        self._blocks.append((block[:start], block[start + nbytes :]))
        return block[start : start + nbytes]

    def array(self, tensor):
        root, offset = locate(tensor)
        if root not in self._arrays:
            whole = self._allocate(root.nbytes).view(root.dtype)
            if root.constant is not None:
                whole[...] = root.constant.array().reshape(-1)
            self._arrays[root] = whole
        return self._arrays[root][offset // tensor.dtype.itemsize :][: tensor.size].reshape(tensor.shape)

    def check_guards(self):
        assert all((guard == _POISON).all() for pair in self._blocks for guard in pair), "a kernel wrote out of bounds"


class _EmulatedExecutable(Executable):
    def __init__(self, schedule):
        self.schedule = schedule

    def run(self, inputs):
        memory = _Memory(self.schedule)
        for tensor, array in zip(self.schedule.inputs, inputs, strict=True):
            memory.array(tensor)[...] = array
        for step in self.schedule.steps:
            (_call if isinstance(step.launch, ArrayCall) else _launch)(step, memory)
        memory.check_guards()
        return [memory.array(tensor).copy() for tensor in self.schedule.results]

    def time_steps(self, inputs):
        raise NotImplementedError("the host's time says nothing about a GPU's")


def _call(step, memory):
    for tensor, result in zip(step.writes, step.launch.function(*map(memory.array, step.reads)), strict=True):
        memory.array(tensor)[...] = result


def _launch(step, memory):
    flag = np.zeros(1, np.int32)
    launch_on_host(step.launch, lambda tensor: (flag if tensor is FAULT_FLAG else memory.array(tensor)).ctypes.data)
    if flag:
        raise Error(f'{step.task.op} "{step.task.name}": {step.launch.fault}')
