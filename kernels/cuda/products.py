"""What convolutions and matrix products share: the type to compute in, and who does the work after them."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from opgraph.dtypes import DType
from opgraph.kernels.cuda.cudnn_plans import Layout, Problem, cudnn_step
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.elementwise import finish_program
from opgraph.kernels.cuda.epilogue import Epilogue, channel_shape, own_bias, read_epilogue
from opgraph.kernels.cuda.launches import constant_tensor
from opgraph.kernels.cuda.maps import Program, broadcast, convert_step
from opgraph.kernels.cuda.precision import product_type
from opgraph.kernels.tasks import Step, Task, Tensor


class Product(ABC):
    """Prepares a product: fused in cuDNN if it can be, else alone in cuDNN, else on our own kernel."""

    def __init__(self, task: Task, device: CudaDevice) -> None:
        self.task, self.device = task, device
        self.dtype: DType = product_type(task, device.options)

    @abstractmethod
    def problem(self) -> Problem | str:
        """Return the bare product as cuDNN takes it, or the reason why it cannot."""

    @abstractmethod
    def bias_layout(self, result: Layout) -> Layout:
        """Return how cuDNN should see a bias."""

    @abstractmethod
    def own_steps(self, left: Tensor, right: Tensor, bias: Tensor | None, result: Tensor) -> list[Step]:
        """Return the steps that compute the product, and the op's own bias, without cuDNN."""

    def steps(self) -> list[Step]:
        steps: list[Step] = []
        left, right = (self._converted(self.task.input(position), steps) for position in (0, 1))
        problem = self.problem() if self.device.options.cudnn else "cudnn=False"
        if isinstance(problem, Problem):
            if by_cudnn := self._fused(problem, left, right) or self._unfused(problem, left, right):
                return steps + by_cudnn
            problem = "cuDNN has no engine for it under these options"
        bias = own_bias(self.task)
        bias, raw = bias and self._converted(bias, steps), self._raw_result(bias=None)
        own = self.own_steps(left, right, bias, raw)
        for step in own:
            step.kernel += f" ({problem})"
        return steps + own + self._finish(raw, bias=None)

    def _fused(self, problem: Problem, left: Tensor, right: Tensor) -> list[Step] | None:
        epilogue, result = read_epilogue(self.task, self.task.after), self.task.members[-1].outputs[0]
        if epilogue is None or any(t and t.dtype != self.dtype for t in (result, epilogue.residual)):
            return None
        steps: list[Step] = []
        tensors = {"left": left, "right": right, "result": result}
        if epilogue.residual:
            problem, tensors["residual"] = replace(problem, residual=problem.result), epilogue.residual
        if epilogue != Epilogue():  # The precompiled engines do nothing after a product unless they add a bias.
            bias = epilogue.bias or constant_tensor(np.zeros(channel_shape(self.task), self.dtype))
            problem = replace(problem, bias=self.bias_layout(problem.result))
            tensors["bias"] = self._converted(bias, steps)
        label = " + ".join(task.op for task in self.task.members)
        step = cudnn_step(replace(problem, relu=epilogue.relu), tensors, label, self.device.options, self.device.card)
        return [*steps, step] if step else None

    def _unfused(self, problem: Problem, left: Tensor, right: Tensor) -> list[Step] | None:
        bias = own_bias(self.task)
        raw = self._raw_result(bias)
        tensors = {"left": left, "right": right, "result": raw}
        step = cudnn_step(problem, tensors, self.task.op, self.device.options, self.device.card)
        return [step, *self._finish(raw, bias)] if step else None

    def _raw_result(self, bias: Tensor | None) -> Tensor:
        """Return where the product goes, given the bias that is still to be added to it."""
        y = self.task.outputs[0]
        return y if y.dtype == self.dtype and not bias and not self.task.after else Tensor(self.dtype, y.shape)

    def _finish(self, raw: Tensor, bias: Tensor | None) -> list[Step]:
        y = self.task.outputs[0]
        if raw is y:
            return []
        program = Program(y.shape)
        value = program.load(broadcast(raw, y.shape))
        if bias:
            term = program.load(broadcast(bias, y.shape, channel_shape(self.task)))
            value = program.compute(y.dtype, f"{value} + {term}")
        head = "bias" if bias else "" if self.task.after else f"convert to {y.dtype}"
        return [finish_program(program, {y: value}, self.task.after, head)]

    def _converted(self, tensor: Tensor, steps: list[Step]) -> Tensor:
        """Return a tensor in the product's type, adding to `steps` unless it can be converted as it is uploaded."""
        if tensor.dtype == self.dtype:
            return tensor
        if tensor.root.constant is not None and tensor.size == tensor.root.size:
            return Tensor(self.dtype, tensor.shape, tensor.root.constant)
        converted = Tensor(self.dtype, tensor.shape)
        if tensor.size:
            steps.append(convert_step(tensor, converted))
        return converted
