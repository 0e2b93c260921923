"""Matrix products."""

import math

from opgraph.dtypes import FLOAT32, FLOATS, accumulator
from opgraph.kernels.cuda.compiler import THREADS
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.epilogue import Epilogue
from opgraph.kernels.cuda.launches import Arguments, divide_up, instance, kernel_step
from opgraph.kernels.cuda.maps import broadcast, converted, copy_step
from opgraph.kernels.cuda.products.cublas_plans import Matmul, Matrices
from opgraph.kernels.cuda.products.engines import library_step
from opgraph.kernels.cuda.products.product import Product
from opgraph.kernels.cuda.reduction import reduce_steps
from opgraph.kernels.cuda.teams import count_chunks
from opgraph.kernels.tasks import NativeKernel, Step, Task, Tensor

TILE, _SLAB = 64, 16  # the lines and the depth that source/tiles.cuh loads at once


class _Matmul(Product):
    def __init__(self, task: Task, device: CudaDevice) -> None:
        super().__init__(task, device)
        y = task.outputs[0]
        self.left, self.right = (
            Matrices(x.shape[-2], x.shape[-1], task.attrs[flag], shared=math.prod(x.shape[:-2]) == 1)
            for x, flag in ((task.input(0), "transpose_a"), (task.input(1), "transpose_b"))
        )
        self.batches, self.result = math.prod(y.shape[:-2]), Matrices(y.shape[-2], y.shape[-1])
        self.depth = self.left.rows if self.left.transposed else self.left.columns
        if self.right.shared and not self.left.transposed:  # The batches are just more rows.
            self.left, self.result = (x._replace(rows=self.batches * x.rows) for x in (self.left, self.result))
            self.batches = 1

    def operand(self, position: int, steps: list[Step]) -> Tensor:
        """Write out a factor that broadcasts along only some of the batch axes."""
        tensor, batch = self.task.input(position), self.task.outputs[0].shape[:-2]
        if math.prod(tensor.shape[:-2]) in (1, math.prod(batch)) or not tensor.size:
            return super().operand(position, steps)
        whole = Tensor(self.dtype, batch + tensor.shape[-2:])
        steps.append(copy_step(whole.shape, broadcast(tensor, whole.shape), broadcast(whole, whole.shape), "broadcast"))
        return whole

    def obstacle(self) -> str:
        if self.dtype not in FLOATS:
            return "cuBLASLt multiplies no wide integers"
        return "" if self.depth else "an operand is empty"

    def library_steps(self, left: Tensor, right: Tensor, epilogue: Epilogue, result: Tensor, label: str) -> list[Step]:
        bias, residual, activation = epilogue.bias, epilogue.residual, epilogue.activation
        if result.dtype not in (self.dtype, accumulator(self.dtype)) or (residual and residual.dtype != result.dtype):
            return []
        # The tanh form is within 2e-4 |x| of the other, less than x's rounding to 16 bits.
        if activation and activation.op == "gelu" and result.dtype.itemsize >= FLOAT32.itemsize:
            return []
        steps: list[Step] = []
        tensors = {"left": left, "right": right, "result": result}
        if residual:
            tensors["residual"] = residual
        if bias:
            tensors["bias"] = converted(bias, result.dtype, steps)
        shapes = self.batches, self.left, self.right, self.result
        ending = residual is not None, bias is not None, activation.op if activation else ""
        step = library_step(Matmul(self.dtype, *shapes, result.dtype, *ending), tensors, label, self.device)
        return [*steps, step] if step else []

    def own_steps(self, left: Tensor, right: Tensor, bias: Tensor | None, result: Tensor) -> list[Step]:
        tiles = self.batches * divide_up(self.result.rows, TILE) * divide_up(self.result.columns, TILE)
        chunks = count_chunks(divide_up(self.depth, _SLAB), tiles * THREADS, members=1)
        sums = Tensor(accumulator(self.dtype), (chunks, result.size)) if chunks > 1 else result
        factors = _lines(self.left, by_columns=self.left.transposed), _lines(self.right, not self.right.transposed)
        arguments: Arguments = (left, right, sums, result.size, *factors, self.depth)
        name = instance("matmul", self.dtype, sums.dtype)
        step = kernel_step("matmul.cu", name, arguments, writes=[sums], threads=tiles * THREADS, chunks=chunks)
        return [step] if sums is result else [step, *reduce_steps("sum", sums, [0], result, sums.dtype)]


def _lines(x: Matrices, by_columns: bool) -> Arguments:
    """Return the `Factor` of source/matmul.cu."""
    batch_stride = 0 if x.shared else x.rows * x.columns
    return (batch_stride, x.columns, 1, x.columns) if by_columns else (batch_stride, x.rows, x.columns, 1)


@NativeKernel
def matmul(task: Task, device: CudaDevice) -> list[Step]:
    return _Matmul(task, device).steps()
