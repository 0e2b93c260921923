"""What convolutions and matrix products share: the type to compute in, and who does the work after them."""

from abc import ABC, abstractmethod

from opgraph.dtypes import DType
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.elementwise import finish_program
from opgraph.kernels.cuda.epilogue import Epilogue, channel_shape, own_bias, read_epilogue
from opgraph.kernels.cuda.maps import Map, broadcast, converted
from opgraph.kernels.cuda.precision import product_type
from opgraph.kernels.tasks import Step, Task, Tensor


class Product(ABC):
    """Prepares a product: in a library with its epilogue if it can be, else alone there, else on our own kernel."""

    def __init__(self, task: Task, device: CudaDevice) -> None:
        self.task, self.device = task, device
        self.dtype: DType = product_type(task, device.options)

    @abstractmethod
    def obstacle(self) -> str:
        """Return why the library is not even asked, or nothing."""

    @abstractmethod
    def library_steps(self, left: Tensor, right: Tensor, epilogue: Epilogue, result: Tensor, label: str) -> list[Step]:
        """Return the steps in which the library computes the product and the epilogue, or none if it cannot."""

    @abstractmethod
    def own_steps(self, left: Tensor, right: Tensor, bias: Tensor | None, result: Tensor) -> list[Step]:
        """Return the steps that compute the product, and the op's own bias, without a library."""

    def steps(self) -> list[Step]:
        steps: list[Step] = []
        left, right = (self.operand(position, steps) for position in (0, 1))
        if not (obstacle := self.obstacle() if self.device.options.cudnn else "cudnn=False"):
            if in_library := self._fused(left, right) or self._unfused(left, right):
                return steps + in_library
            obstacle = "the library has no engine for it under these options"
        bias = own_bias(self.task)
        bias, raw = bias and converted(bias, self.dtype, steps), self._raw_result(bias=None)
        own = self.own_steps(left, right, bias, raw)
        for step in own:
            step.kernel += f" ({obstacle})"
        return steps + own + self._finish(raw, bias=None)

    def operand(self, position: int, steps: list[Step]) -> Tensor:
        """Return an input as the kernels read it, adding to `steps` what that takes."""
        return converted(self.task.input(position), self.dtype, steps)

    def _fused(self, left: Tensor, right: Tensor) -> list[Step]:
        epilogue, result = read_epilogue(self.task, self.task.after), self.task.members[-1].outputs[0]
        # Neither library promises that its ReLU keeps NaN, and cuBLASLt's GELU has the tanh form alone.
        if epilogue is None or (epilogue.activation and self.device.options.exact):
            return []
        return self.library_steps(left, right, epilogue, result, " + ".join(task.op for task in self.task.members))

    def _unfused(self, left: Tensor, right: Tensor) -> list[Step]:
        bias = own_bias(self.task)
        raw = self._raw_result(bias)
        steps = self.library_steps(left, right, Epilogue(), raw, self.task.op)
        return steps and steps + self._finish(raw, bias)

    def _raw_result(self, bias: Tensor | None) -> Tensor:
        """Return where the product goes, given the bias that is still to be added to it."""
        y = self.task.outputs[0]
        return y if y.dtype == self.dtype and not bias and not self.task.after else Tensor(self.dtype, y.shape)

    def _finish(self, raw: Tensor, bias: Tensor | None) -> list[Step]:
        y = self.task.outputs[0]
        if raw is y:
            return []
        program = Map(y.shape)
        value = program.load(broadcast(raw, y.shape))
        if bias:
            term = program.load(broadcast(bias, y.shape, channel_shape(self.task)))
            value = program.compute(y.dtype, f"{value} + {term}")
        head = "bias" if bias else "" if self.task.after else f"convert to {y.dtype}"
        return [finish_program(program, {y: value}, self.task.after, head)]
