"""Generates the programs of source/map.cu: what to load, compute and store at each place of an index space."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from opgraph.dtypes import DType, accumulator
from opgraph.kernels.cuda.launches import FAULT_FLAG, Argument, instance, kernel_step, widest_pack
from opgraph.kernels.tasks import Step, Tensor

Shape = tuple[int, ...]


def dense_strides(shape: Sequence[int]) -> Shape:
    """Return the row-major strides of a shape, in elements."""
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclass(frozen=True)
class Strided:
    """A tensor's elements laid over an index space. The strides and the offset count elements."""

    tensor: Tensor
    strides: Shape
    offset: int = 0

    def first_element(self) -> Tensor:
        dtype = self.tensor.dtype
        return Tensor(dtype, (), base=self.tensor, offset=self.offset * dtype.itemsize) if self.offset else self.tensor


def broadcast(tensor: Tensor, space: Shape, shape: Shape | None = None) -> Strided:
    """Lay a tensor over a space by NumPy's rule, as if it had `shape` where that is given."""
    shape = tensor.shape if shape is None else shape
    strides = (0 if size == 1 else stride for size, stride in zip(shape, dense_strides(shape), strict=True))
    return Strided(tensor, (0,) * (len(space) - len(shape)) + tuple(strides))


class Map:
    """The statements for one place. Values are C++ names, and those of half-width tensors are floats."""

    def __init__(self, space: Shape) -> None:
        self.space = space
        self.faults: list[str] = []
        self._loads: list[Strided] = []
        self._stores: list[Strided] = []
        self._statements: list[str] = []

    def load(self, source: Strided) -> str:
        if source not in self._loads:
            self._loads.append(source)
        return f"{accumulator(source.tensor.dtype)}(in{self._loads.index(source)}[lane])"

    def compute(self, dtype: DType, expression: str) -> str:
        """Return the value of an expression, rounded as if it had been stored in `dtype`."""
        name = f"value{len(self._statements)}"
        self._statements.append(f"const {accumulator(dtype)} {name} = {dtype}({expression});")
        return name

    def store(self, target: Strided, value: str) -> None:
        self._statements.append(f"out{len(self._stores)}[lane] = {target.tensor.dtype}({value});")
        self._stores.append(target)

    def step(self, label: str) -> Step:
        operands = [*self._loads, *self._stores]
        sizes, strides = _merge_axes(self.space, [operand.strides for operand in operands])
        accesses = [{0: "repeated", 1: "packed"}.get(own[-1], "strided") for own in strides]
        moving = [operand.tensor.dtype for operand, own in zip(operands, strides, strict=True) if own[-1]]
        width = widest_pack(*moving) if moving else 1
        starts = (n for x, own in zip(operands, strides, strict=True) if own[-1] == 1 for n in (x.offset, *own[:-1]))
        in_packs = not any(count % width for count in (sizes[-1], *starts))
        pointers = [operand.first_element() for operand in operands]
        space: Argument = (sizes, tuple(zip(pointers, strides, strict=True)))
        step = kernel_step(
            "map.cu",
            instance("map", "Program", len(sizes), len(operands), width),
            (math.prod(sizes), space, int(in_packs), FAULT_FLAG if self.faults else None),
            writes=pointers[len(self._loads) :],
            threads=math.prod(sizes) // (width if in_packs else 1),
            generated=self._text(accesses),
            fault=", or ".join(dict.fromkeys(self.faults)),
        )
        step.kernel = f"cuda {label}"
        step.reads = list(dict.fromkeys(source.tensor for source in self._loads))
        step.writes = [target.tensor for target in self._stores]
        return step

    def _text(self, accesses: Sequence[str]) -> str:
        first = len(self._loads)
        loads = [
            f"const auto in{n} = place.template load<{source.tensor.dtype}, {accesses[n]}>(operands[{n}]);"
            for n, source in enumerate(self._loads)
        ]
        packs = [f"Pack<{target.tensor.dtype}, WIDTH> out{n};" for n, target in enumerate(self._stores)]
        stores = [
            f"place.template store<{target.tensor.dtype}, {accesses[first + n]}>(operands[{first + n}], out{n});"
            for n, target in enumerate(self._stores)
        ]
        body = "\n".join([*loads, *packs, "FOR_EACH(lane, WIDTH) {", *self._statements, "}", *stores])
        return (
            "struct Program {\ntemplate <int WIDTH, class Place, class Operands>\n"
            f"static __device__ void run(const Place& place, const Operands& operands, int* fault) {{\n{body}\n}}\n}};"
        )


def _merge_axes(space: Shape, strides: Sequence[Shape]) -> tuple[Shape, list[Shape]]:
    """Join the neighbouring axes that every operand walks as one. Leading axes of size one keep the rank."""
    axes: list[tuple[int, Shape]] = []
    for axis, size in enumerate(space):
        column = tuple(own[axis] for own in strides)
        if axes and axes[-1][1] == tuple(size * stride for stride in column):
            axes[-1] = (axes[-1][0] * size, column)
        elif size != 1:
            axes.append((size, column))
    axes = axes or [(1, (1,) * len(strides))]
    axes[:0] = [(1, (0,) * len(strides))] * (len(space) - len(axes))
    return tuple(size for size, _ in axes), list(zip(*(column for _, column in axes), strict=True))


def copy_step(space: Shape, source: Strided, target: Strided, label: str = "copy") -> Step:
    """Return the step that copies elements, and converts them if the two dtypes differ."""
    program = Map(space)
    program.store(target, program.load(source))
    return program.step(label)


def transpose_step(source: Tensor, order: Sequence[int], target: Tensor) -> Step:
    strides = dense_strides(source.shape)
    reordered = Strided(source, tuple(strides[axis] for axis in order))
    return copy_step(target.shape, reordered, broadcast(target, target.shape), "transpose")


def convert_step(source: Tensor, target: Tensor) -> Step:
    """Return the step that copies a tensor into another of the same size."""
    label = "copy" if source.dtype == target.dtype else f"convert to {target.dtype}"
    return copy_step((source.size,), Strided(source, (1,)), Strided(target, (1,)), label)


def converted(tensor: Tensor, dtype: DType, steps: list[Step]) -> Tensor:
    """Return a tensor in a dtype, adding to `steps` unless it can be converted as it is uploaded."""
    if tensor.dtype == dtype:
        return tensor
    if tensor.root.constant is not None and tensor.size == tensor.root.size:
        return Tensor(dtype, tensor.shape, tensor.root.constant)
    result = Tensor(dtype, tensor.shape)
    if tensor.size:
        steps.append(convert_step(tensor, result))
    return result
