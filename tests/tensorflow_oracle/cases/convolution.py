"""Convolutions, their gradients and their fused forms. TensorFlow's own CPU kernels have channels last only."""

from typing import NamedTuple

import numpy as np

from tensorflow_oracle.drawing import FLOATS, NUMBERS, WIDE_FLOATS, case


class Window(NamedTuple):
    sizes: tuple
    taps: tuple
    positions: tuple
    attrs: dict


def window(d, rank, *, dilated=None, explicit=False, square=False):
    """Draw a window that fits. `dilated` names the attribute for the spacing of its taps."""
    taps = [d.int(1, 3) for _ in range(rank)]
    strides = [d.int(1, 3)] * rank if square else [d.int(1, 3) for _ in taps]
    if rank == 3 and "Patches" not in d.op:
        # With longer strides, TensorFlow's plain 3-D kernels centre "SAME" windows, unlike its docs and oneDNN.
        strides = [min(stride, k + 1) for stride, k in zip(strides, taps, strict=True)]
    spacing = [d.int(1, 2) if dilated else 1 for _ in taps]
    extents = [(k - 1) * step + 1 for k, step in zip(taps, spacing, strict=True)]
    kind = d.choice(["SAME", "VALID", "EXPLICIT"][: 2 + explicit])
    widths = [[d.int(0, k - 1) if kind == "EXPLICIT" else 0 for _ in range(2)] for k in taps]
    sizes = [d.int(max(spacing), 6) if kind == "SAME" else extent + d.int(0, 6 - rank) for extent in extents]
    spans = zip(sizes, extents, strides, widths, strict=True)
    positions = [-(-n // s) if kind == "SAME" else (n + sum(pair) - e) // s + 1 for n, e, s, pair in spans]
    attrs = {"strides": [1, *strides, 1], "padding": kind}
    if dilated:
        attrs[dilated] = [1, *spacing, 1]
    if kind == "EXPLICIT":
        attrs["explicit_paddings"] = [0, 0, *np.ravel(widths).tolist(), 0, 0]
    return Window(tuple(sizes), tuple(taps), tuple(positions), attrs)


def _tensors(d, dtypes=FLOATS, *, groups=1, least_batch=0, **options):
    """Return x, w, dy and the attributes."""
    is_depthwise, dtype, batch = "Depthwise" in d.op, d.choice(dtypes), d.size(least_batch, 2)
    drawn = window(d, 3 if "3D" in d.op else 2, square=is_depthwise, **options)
    inputs, outputs = d.int(1, 3), d.int(1, 2) * groups
    x, w = d.array((batch, *drawn.sizes, inputs * groups), dtype), d.array((*drawn.taps, inputs, outputs), dtype)
    return x, w, d.array((batch, *drawn.positions, outputs * (inputs if is_depthwise else 1)), dtype), drawn.attrs


@case("Conv2D")
def conv(d):
    groups = d.choice([1, 1, 2, 3])
    x, w, _, attrs = _tensors(d, [*FLOATS, "int32"], groups=groups, dilated="dilations", explicit=True)
    return d.call(x, w, **attrs, use_cudnn_on_gpu=d.flag())


@case("Conv3D", "DepthwiseConv2dNative")
def undilated_conv(d):
    x, w, _, attrs = _tensors(d, explicit="2d" in d.op)
    return d.call(x, w, **attrs)


@case("Conv")
def conv_of_any_rank(d):
    drawn, batch, dtype = window(d, d.int(2, 3)), d.shape(1, 2, least=1, most=2), d.choice(WIDE_FLOATS)
    x, w = d.array((*batch, *drawn.sizes, 2), dtype), d.array((*drawn.taps, 2, 3), dtype)
    return d.call(x, w, **drawn.attrs, batch_dims=len(batch))


@case("Conv2DBackpropInput", "Conv3DBackpropInputV2", "Conv3DBackpropInput", "DepthwiseConv2dNativeBackpropInput")
def input_grad(d):
    x, w, dy, attrs = _tensors(d, explicit="3D" not in d.op)
    sizes = x.shape[1:3] if d.op == "Conv2DBackpropInput" and d.chance(0.2) else x.shape
    return d.call(x if d.op == "Conv3DBackpropInput" else sizes, w, dy, **attrs)


@case("Conv2DBackpropFilter", "Conv3DBackpropFilterV2", "Conv3DBackpropFilter", "DepthwiseConv2dNativeBackpropFilter")
def filter_grad(d):
    # For an empty batch, TensorFlow's depthwise kernel returns memory that it never wrote.
    x, w, dy, attrs = _tensors(d, least_batch=int("Depthwise" in d.op), explicit="3D" not in d.op)
    return d.call(x, w if d.op == "Conv3DBackpropFilter" else w.shape, dy, **attrs)


@case("BiasAdd", "BiasAddV1", "BiasAddGrad")
def bias(d):
    x = d.array(d.shape(2, 5, most=3), d.choice(NUMBERS))
    data_format = None if d.op == "BiasAddV1" else d.choice([None, "NHWC", "NCHW"])
    vectors = [] if d.op == "BiasAddGrad" else [d.array(x.shape[1 if data_format == "NCHW" else -1], x.dtype)]
    return d.call(x, *vectors, data_format=data_format)


@case("_FusedConv2D")
def fused_conv(d):
    x, w, _, attrs = _tensors(d, WIDE_FLOATS, dilated="dilations", explicit=True)
    first = d.choice(["BiasAdd", "FusedBatchNorm"])
    vectors = [d.uniform(w.shape[-1], x.dtype, 0.1, 2) for _ in range(1 if first == "BiasAdd" else 4)]
    steps = [first, *d.choice([[], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"]])]
    attrs |= {"epsilon": d.choice([None, 0.125]), "leakyrelu_alpha": d.choice([None, 0.5])}
    return d.call(x, w, *vectors, fused_ops=steps, num_args=len(vectors), num_host_args=0, **attrs)


@case("_FusedMatMul")
def fused_matmul(d):
    rows, inner, columns = d.shape(3, 3, least=1)
    flip_a, flip_b = d.flag(), d.flag()
    a, b = (
        d.array((inner, rows) if flip_a else (rows, inner)),
        d.array((columns, inner) if flip_b else (inner, columns)),
    )
    steps = ["BiasAdd", *d.choice([[], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"], ["Tanh"], ["Sigmoid"]])]
    return d.call(a, b, d.array(columns), fused_ops=steps, transpose_a=flip_a, transpose_b=flip_b)


@case("FusedPadConv2D", "FusedResizeAndPadConv2D")
def padded_conv(d):
    x, w, _, attrs = _tensors(d, WIDE_FLOATS, least_batch=1)
    x, resizes = x[:1], "Resize" in d.op  # TensorFlow gives each picture of a batch the result of the first
    # Like the plain 3-D kernels, these two centre "SAME" windows under longer strides, unlike the ops that they fuse.
    attrs["strides"] = [1, *(min(s, k + 1) for s, k in zip(attrs["strides"][1:3], w.shape[:2], strict=True)), 1]
    size = [length + d.int(0, 3) * resizes for length in x.shape[1:3]]
    widths = [[0, 0], *([d.int(0, length - 1), d.int(0, length - 1)] for length in size), [0, 0]]
    attrs |= {"mode": d.choice(["REFLECT", "SYMMETRIC"]), "resize_align_corners": d.flag() if resizes else None}
    return d.call(x, *[size] * resizes, widths, w, **attrs)


@case("ExtractImagePatches", "ExtractVolumePatches")
def patches(d):
    drawn = window(d, 3) if "Volume" in d.op else window(d, 2, dilated="rates")
    x = d.array((d.size(most=2), *drawn.sizes, d.int(1, 2)), d.choice([*NUMBERS, "bool"]), special=True)
    return d.call(x, ksizes=[1, *drawn.taps, 1], **drawn.attrs)


@case("Dilation2D", "Dilation2DBackpropInput", "Dilation2DBackpropFilter")
def dilation(d):
    drawn, batch, channels = window(d, 2, dilated="rates"), d.size(most=2), d.int(1, 2)
    shapes = [(batch, *drawn.sizes, channels), (*drawn.taps, channels), (batch, *drawn.positions, channels)]
    dtype = d.choice([*FLOATS, "int32", "int32" if "Backprop" in d.op else "uint8"])
    return d.call(*(d.array(shape, dtype) for shape in shapes[: 2 + ("Backprop" in d.op)]), **drawn.attrs)
