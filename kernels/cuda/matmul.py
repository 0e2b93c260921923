"""Matrix products."""

import math
from typing import NamedTuple

from opgraph.dtypes import FLOATS, accumulator
from opgraph.kernels.cuda.compiler import THREADS
from opgraph.kernels.cuda.cudnn_plans import Layout, Problem
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.launches import Arguments, divide_up, instance, kernel_step
from opgraph.kernels.cuda.maps import broadcast, copy_step, dense_strides
from opgraph.kernels.cuda.products import Product
from opgraph.kernels.cuda.reduction import reduce_steps
from opgraph.kernels.cuda.teams import count_chunks
from opgraph.kernels.tasks import NativeKernel, Step, Task, Tensor

_TILE, _SLAB = 64, 16  # the lines and the depth that a block of source/matmul.cu loads at once


class _Factor(NamedTuple):
    """A factor as lines of the contracted length: the rows of a, or the columns of b."""

    lines: int
    batch_stride: int
    line_stride: int
    depth_stride: int


class _Matmul(Product):
    def __init__(self, task: Task, device: CudaDevice) -> None:
        super().__init__(task, device)
        a, b, y = task.input(0), task.input(1), task.outputs[0]
        transpose_a, transpose_b = task.attrs["transpose_a"], task.attrs["transpose_b"]
        self.depth = a.shape[-2 if transpose_a else -1]
        self.batches, (rows, columns) = math.prod(y.shape[:-2]), y.shape[-2:]
        self.counts = [math.prod(tensor.shape[:-2]) for tensor in (a, b)]
        if self.counts[1] == 1 and not transpose_a:  # The batches are just more rows.
            self.batches, self.counts, rows = 1, [1, 1], self.batches * rows
        self.rows = self._factor(rows, self.counts[0], depth_first=transpose_a)
        self.columns = self._factor(columns, self.counts[1], depth_first=not transpose_b)

    def _factor(self, lines: int, count: int, depth_first: bool) -> _Factor:
        batch_stride = 0 if count == 1 else lines * self.depth
        return _Factor(lines, batch_stride, 1, lines) if depth_first else _Factor(lines, batch_stride, self.depth, 1)

    def problem(self) -> Problem | str:
        if self.dtype not in FLOATS:
            return "cuDNN multiplies no integers"
        if not self.depth:
            return "an operand is empty"
        if not set(self.counts) <= {1, self.batches}:
            return "cuDNN broadcasts all batch axes or none"
        rows, columns, depth = self.rows, self.columns, self.depth
        a = Layout((self.counts[0], rows.lines, depth), (rows.lines * depth, rows.line_stride, rows.depth_stride))
        b = Layout(
            (self.counts[1], depth, columns.lines), (columns.lines * depth, columns.depth_stride, columns.line_stride)
        )
        sizes = (self.batches, rows.lines, columns.lines)
        return Problem("matmul", self.dtype, a, b, Layout(sizes, dense_strides(sizes)))

    def bias_layout(self, result: Layout) -> Layout:
        sizes = (1, 1, result.sizes[-1])
        return Layout(sizes, dense_strides(sizes))

    def own_steps(self, left: Tensor, right: Tensor, bias: Tensor | None, result: Tensor) -> list[Step]:
        steps, factors = [], []
        for tensor, count in zip((left, right), self.counts, strict=True):
            if count in (1, self.batches) or not tensor.size:
                factors.append(tensor)
                continue
            whole = Tensor(tensor.dtype, result.shape[:-2] + tensor.shape[-2:])
            steps.append(copy_step(whole.shape, broadcast(tensor, whole.shape), broadcast(whole, whole.shape)))
            factors.append(whole)
        tiles = self.batches * divide_up(self.rows.lines, _TILE) * divide_up(self.columns.lines, _TILE)
        chunks = count_chunks(divide_up(self.depth, _SLAB), tiles * THREADS, members=1)
        sums = Tensor(accumulator(self.dtype), (chunks, result.size)) if chunks > 1 else result
        arguments: Arguments = (*factors, sums, result.size, self.rows, self.columns, self.depth)
        name = instance("matmul", self.dtype, sums.dtype)
        steps.append(kernel_step("matmul.cu", name, arguments, writes=[sums], threads=tiles * THREADS, chunks=chunks))
        return steps if sums is result else steps + reduce_steps("sum", sums, [0], result, sums.dtype)


@NativeKernel
def matmul(task: Task, device: CudaDevice) -> list[Step]:
    return _Matmul(task, device).steps()
