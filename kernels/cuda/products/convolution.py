"""Convolution and its two adjoints. Here x, w and y always name the tensors of the forward pass."""

import math
from dataclasses import replace

import numpy as np

from opgraph.dtypes import FLOAT64, accumulator
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.epilogue import Epilogue, channel_shape, is_depthwise
from opgraph.kernels.cuda.launches import constant_tensor, instance, kernel_step, pack_width
from opgraph.kernels.cuda.manipulation import zero_padded
from opgraph.kernels.cuda.maps import Shape, converted, dense_strides, transpose_step
from opgraph.kernels.cuda.products.cudnn_plans import Convolution, Layout
from opgraph.kernels.cuda.products.engines import library_step
from opgraph.kernels.cuda.products.product import Product
from opgraph.kernels.cuda.reduction import reduce_steps
from opgraph.kernels.cuda.teams import count_chunks
from opgraph.kernels.cuda.windows import Picture, Windows
from opgraph.kernels.tasks import NativeKernel, Step, Task, Tensor

# For each op: cuDNN's name for it, and which tensors are its two inputs and its result.
_ROLES = {
    "conv": ("conv_fprop", "xwy"),
    "deconv": ("conv_dgrad", "ywx"),
    "conv_filter_grad": ("conv_wgrad", "xyw"),
}


class _Convolution(Product):
    def __init__(self, task: Task, device: CudaDevice) -> None:
        super().__init__(task, device)
        self.operation, roles = _ROLES[task.op]
        self.pictures = {
            role: Picture.of(tensor, task.attrs["filter_layout" if role == "w" else "layout"])
            for role, tensor in zip(roles, (task.input(0), task.input(1), task.outputs[0]), strict=True)
        }
        x, w, y = (self.pictures[role] for role in "xwy")
        self.windows = Windows.of(x.sizes, y.sizes, w.sizes, task.attrs)

    def obstacle(self) -> str:
        if self.windows.axes > 3:
            return "cuDNN takes at most three spatial axes"
        if self.dtype == FLOAT64:
            return "cuDNN's front end gives float64 engines a float32 scale, which they misread"
        if self._has_a_filter_for_each_channel():
            return "cuDNN's engine for it is slower"
        return "" if self.task.input(0).size and self.task.input(1).size else "an operand is empty"

    def _has_a_filter_for_each_channel(self) -> bool:
        return is_depthwise(self.task) and self.pictures["x"].channels == self.pictures["y"].channels

    def library_steps(self, left: Tensor, right: Tensor, epilogue: Epilogue, result: Tensor, label: str) -> list[Step]:
        if any(tensor and tensor.dtype != self.dtype for tensor in (result, epilogue.residual)):
            return []
        if self.task.op == "conv_filter_grad" and self.windows.before != self.windows.after:
            return self._on_padded_picture(left, right, result, label)
        steps: list[Step] = []
        problem, tensors = self._bare_problem(), {"left": left, "right": right, "result": result}
        if epilogue.residual:
            problem, tensors["residual"] = replace(problem, residual=problem.result), epilogue.residual
        if epilogue != Epilogue():  # The precompiled engines do nothing after a product unless they add a bias.
            bias = epilogue.bias or constant_tensor(np.zeros(channel_shape(self.task), self.dtype))
            _, channels, *spatial = problem.result.sizes
            layout = _layout(Picture(1, channels, (1,) * len(spatial), self.pictures["y"].channels_last))
            problem = replace(problem, bias=layout, relu=epilogue.activation is not None)
            tensors["bias"] = converted(bias, self.dtype, steps)
        step = library_step(problem, tensors, label, self.device)
        return [*steps, step] if step else []

    def _on_padded_picture(self, x: Tensor, y: Tensor, w: Tensor, label: str) -> list[Step]:
        """An engine of cuDNN 9.19 accepts a filter's gradient under uneven padding, and gets it wrong."""
        margins = list(zip(self.windows.before, self.windows.after, strict=True))
        padded, steps = zero_padded(x, margins if self.pictures["x"].channels_last else [(0, 0), *margins])
        attrs = {**self.task.attrs, "pad": ((0, 0),) * self.windows.axes, "cover_all": False}
        even = _Convolution(replace(self.task, inputs=(padded, y), attrs=attrs), self.device)
        in_library = even.library_steps(padded, y, Epilogue(), w, label)
        return in_library and steps + in_library

    def _bare_problem(self) -> Convolution:
        windows = self.windows
        geometry = (
            ("pre_padding", _lifted(windows.before, 0)),
            ("post_padding", _lifted(windows.after, 0)),
            ("stride", _lifted(windows.stride, 1)),
            ("dilation", _lifted(windows.dilation, 1)),
        )
        left, right, result = map(_layout, self.pictures.values())
        return Convolution(self.dtype, result, self.operation, left, right, geometry)

    def own_steps(self, left: Tensor, right: Tensor, bias: Tensor | None, result: Tensor) -> list[Step]:
        if self._has_a_filter_for_each_channel():
            return self._depthwise_steps(left, right, bias, result)
        x, w, y = (self.pictures[role] for role in "xwy")
        layouts = tuple((p.channels, math.prod(p.sizes), int(p.channels_last)) for p in (x, w, y))
        name = instance(self.task.op, self.dtype, self.windows.axes)
        shared = (
            result.size,
            self.windows.argument,
            (layouts, x.items, w.items // self.task.attrs["groups"]),
            left,
            right,
        )
        if self.task.op != "conv_filter_grad":
            return [kernel_step("convolution.cu", name, (*shared, bias, result), writes=[result], threads=result.size)]
        chunks = count_chunks(y.items * math.prod(y.sizes), result.size, members=1)
        sums = Tensor(accumulator(self.dtype), (chunks, result.size))
        step = kernel_step("convolution.cu", name, (*shared, sums), writes=[sums], threads=result.size, chunks=chunks)
        return [step, *reduce_steps("sum", sums, [0], result, sums.dtype)]

    def _depthwise_steps(self, x: Tensor, w: Tensor, bias: Tensor | None, y: Tensor) -> list[Step]:
        channels, taps = self.pictures["x"].channels, math.prod(self.windows.taps)
        depth = channels if self.pictures["x"].channels_last else 1
        width, by_tap = pack_width(depth, self.dtype), Tensor(self.dtype, (taps, channels))
        arguments = (y.size // width, depth // width, channels // width, self.windows.argument, x, by_tap, bias, y)
        name = instance("depthwise_conv", self.dtype, self.windows.axes, width)
        return [
            transpose_step(Tensor(self.dtype, (channels, taps), base=w), (1, 0), by_tap),
            kernel_step("convolution.cu", name, arguments, writes=[y], threads=y.size // width),
        ]


def _lifted(values: Shape, neutral: int) -> Shape:
    """cuDNN has no convolution over one axis, so that case gets a second of size one."""
    return values if len(values) > 1 else (neutral, *values)


def _layout(picture: Picture) -> Layout:
    spatial = _lifted(picture.sizes, 1)
    sizes = (picture.items, picture.channels, *spatial)
    if not picture.channels_last:
        return Layout(sizes, dense_strides(sizes))
    item, *places, channel = dense_strides((picture.items, *spatial, picture.channels))
    return Layout(sizes, (item, channel, *places))


@NativeKernel
def convolve(task: Task, device: CudaDevice) -> list[Step]:
    layout = task.attrs["layout"]
    if task.attrs["filter_layout"] == layout:
        return _Convolution(task, device).steps()
    # cuDNN's fast engines need the filter in the layout of the data.
    w = task.outputs[0] if task.op == "conv_filter_grad" else task.input(1)
    rank = len(w.shape)
    to_last, to_first = (0, *range(2, rank), 1), (0, rank - 1, *range(1, rank - 1))
    there, back = (to_last, to_first) if layout == "channels_last" else (to_first, to_last)
    aligned = Tensor(w.dtype, tuple(w.shape[axis] for axis in there))
    picture = Picture.of(aligned, layout)
    if picture.channels == 1 or math.prod(picture.sizes) == 1 or not w.size:
        aligned.base = w
    task = replace(task, attrs={**task.attrs, "filter_layout": layout})
    if task.op == "conv_filter_grad":
        steps = _Convolution(replace(task, outputs=(aligned,)), device).steps()
        return steps if aligned.base else [*steps, transpose_step(aligned, back, w)]
    steps = _Convolution(replace(task, inputs=(task.inputs[0], aligned, *task.inputs[2:])), device).steps()
    return steps if aligned.base else [transpose_step(w, there, aligned), *steps]
