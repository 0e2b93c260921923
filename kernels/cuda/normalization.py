"""Batch norm on the batch's own statistics, forward and backward: sums, factors, then one generated kernel."""

import math

import numpy as np

from opgraph.dtypes import FLOAT64, DType, accumulator
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.elementwise import finish_program
from opgraph.kernels.cuda.launches import Arguments, instance, kernel_step, pack_width
from opgraph.kernels.cuda.maps import Map, broadcast
from opgraph.kernels.cuda.teams import count_chunks, form_team
from opgraph.kernels.tasks import NativeKernel, Step, Task, Tensor


class _Batch:
    """How the kernels of source/normalization.cu see a tensor."""

    def __init__(self, task: Task, parameters: DType) -> None:
        x = task.input(0)
        axis = len(x.shape) - 1 if task.attrs["layout"] == "channels_last" else 1
        self.shape = x.shape
        self.channel_shape = (x.shape[axis],) + (1,) * (len(x.shape) - axis - 1)
        self.dtype = np.promote_types(accumulator(x.dtype), parameters)
        outer, channels, inner = math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :])

        # Eight lanes of doubles would overflow the registers.
        self.width = pack_width(channels if inner == 1 else inner, FLOAT64 if self.dtype == FLOAT64 else x.dtype)
        if inner == 1:
            self._columns = (channels // self.width, outer, 1, 1)
        else:
            self._columns = (channels, outer * inner // self.width, inner // self.width, self.width)
        columns, rows, _, lanes_per_channel = self._columns
        self._team = form_team(rows, columns if inner == 1 else 1)
        self._chunks = count_chunks(rows, columns, self._team.members)
        self._sums = Tensor(FLOAT64, (columns * self.width, self._chunks, 2))
        self._channels = (channels, self._chunks * lanes_per_channel, outer * inner, inner)

    def factors(self, count: int) -> list[Tensor]:
        return [Tensor(self.dtype, self.channel_shape) for _ in range(count)]

    def sum_step(self, name: str, *reads: Tensor) -> Step:
        arguments: Arguments = (*reads, self._sums, self._columns, self._team)
        threads = self._columns[0] * self._team.members
        return kernel_step(
            "normalization.cu", name, arguments, writes=[self._sums], threads=threads, chunks=self._chunks
        )

    def finish_step(self, name: str, reads: list[Tensor], writes: list[Tensor], *scalars: float) -> Step:
        channels, chunks, _, _ = self._channels
        team = form_team(chunks, 1)
        arguments: Arguments = (self._sums, *reads, *writes, self._channels, team, *scalars)
        return kernel_step("normalization.cu", name, arguments, writes=writes, threads=channels * team.members)

    def load(self, program: Map, *tensors: Tensor) -> list[str]:
        """Return the values of tensors that have one element for each channel."""
        return [program.load(broadcast(tensor, self.shape, self.channel_shape)) for tensor in tensors]


@NativeKernel
def normalize_batch(task: Task, device: CudaDevice) -> list[Step]:
    x, gamma, beta = map(task.input, range(3))
    y, mean, variance = task.outputs
    batch = _Batch(task, gamma.dtype)
    factors = batch.factors(3)
    steps = [
        batch.sum_step(instance("sum_moments", x.dtype, batch.width), x),
        batch.finish_step(
            instance("finish_moments", x.dtype, gamma.dtype, batch.dtype),
            [x, gamma, beta],
            [mean, variance, *factors],
            float(task.attrs["epsilon"]),
        ),
    ]
    if x.size:
        program = Map(x.shape)
        center, scale, shift = batch.load(program, *factors)
        value = program.compute(y.dtype, f"({program.load(broadcast(x, x.shape))} - {center}) * {scale} + {shift}")
        steps.append(finish_program(program, {y: value}, task.after, "normalize"))
    return steps


@NativeKernel
def normalize_batch_grad(task: Task, device: CudaDevice) -> list[Step]:
    x, dy, gamma, mean, inv_std = map(task.input, range(5))
    dx, dgamma, dbeta = task.outputs
    batch = _Batch(task, gamma.dtype)
    factors = batch.factors(3)
    steps = [
        batch.sum_step(instance("sum_gradients", x.dtype, dy.dtype, gamma.dtype, batch.width), x, dy, mean),
        batch.finish_step(
            instance("finish_gradients", gamma.dtype, batch.dtype), [gamma, inv_std], [dgamma, dbeta, *factors]
        ),
    ]
    if x.size:
        program = Map(x.shape)
        center, drift, tilt, scale = batch.load(program, mean, *factors)
        sample, slope = (program.load(broadcast(tensor, x.shape)) for tensor in (x, dy))
        value = program.compute(dx.dtype, f"({slope} - {drift} - ({sample} - {center}) * {tilt}) * {scale}")
        steps.append(finish_program(program, {dx: value}, task.after, "normalize_grad"))
    return steps
