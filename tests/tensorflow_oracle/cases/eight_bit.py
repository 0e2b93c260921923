"""TensorFlow 1's arithmetic on quantised tensors."""

import numpy as np

from graphdefs import Type
from tensorflow_oracle.drawing import case

_BYTE, _WORD = Type("quint8"), Type("qint32")


def _bytes(d, shape):
    return d.positions(shape, 256, "uint8")


def _range(d):
    return d.uniform((), "float32", *d.choice([(-4, -0.1), (-4, -0.1), (0, 0)])), d.uniform((), "float32", 0.5, 9)


def _window(d):
    return {"strides": [1, *[d.int(1, 2)] * 2, 1], "padding": d.choice(["SAME", "VALID"])}


@case("QuantizedConv2D")
def conv(d):
    channels = d.int(1, 4)
    x, w = (
        _bytes(d, (d.int(1, 2), d.int(3, 6), d.int(3, 6), channels)),
        _bytes(d, (*d.shape(2, 2, least=1, most=3), channels, 2)),
    )
    return d.call(x, w, *_range(d), *_range(d), Tinput=_BYTE, Tfilter=_BYTE, **_window(d))


@case("QuantizedMatMul")
def matmul(d):
    (rows, inner, columns), flip_a, flip_b = d.shape(3, 3, least=1), d.flag(), d.flag()
    a, b = (
        _bytes(d, (inner, rows) if flip_a else (rows, inner)),
        _bytes(d, (columns, inner) if flip_b else (inner, columns)),
    )
    return d.call(a, b, *_range(d), *_range(d), T1=_BYTE, T2=_BYTE, transpose_a=flip_a, transpose_b=flip_b)


@case("QuantizedAdd", "QuantizedMul", "QuantizedBiasAdd")
def binary(d):
    shape = d.shape(2, 3, least=1)
    shapes = (shape, shape[-1:]) if "Bias" in d.op else d.choice([(shape, shape), (shape, ()), (shape[-1:], shape)])
    attrs = {"out_type": _WORD} if "Bias" in d.op else {}
    return d.call(*(_bytes(d, each) for each in shapes), *_range(d), *_range(d), T1=_BYTE, T2=_BYTE, **attrs)


@case("RequantizationRange", "Requantize", "QuantizeDownAndShrinkRange")
def requantize(d):
    x, high = (
        np.asarray(d.rng.integers(-(10**6), 10**6, d.shape(1, least=2)), "int32"),
        d.uniform((), "float32", 2e3, 2e4),
    )
    attrs = {} if d.op == "RequantizationRange" else {"out_type": _BYTE}
    return d.call(x, -high, high, *(_range(d) if d.op == "Requantize" else ()), Tinput=_WORD, **attrs)


@case("QuantizedRelu", "QuantizedRelu6")
def relu(d):
    return d.call(_bytes(d, d.shape(1)), *_range(d), Tinput=_BYTE)


@case("QuantizedMaxPool", "QuantizedAvgPool")
def pool(d):
    x = _bytes(d, (d.int(1, 2), d.int(3, 6), d.int(3, 6), d.int(1, 3)))
    return d.call(x, *_range(d), T=_BYTE, ksize=[1, d.int(1, 3), d.int(1, 3), 1], **_window(d))


@case("QuantizedReshape")
def reshape(d):
    return d.call(_bytes(d, (2, d.size(1))), [-1, 2], *_range(d), T=_BYTE)


@case("QuantizedConcat")
def concat(d):
    count, shape = d.int(2, 3), d.shape(1, least=1)
    ranges = [_range(d)] * count if d.chance(0.2) else [_range(d) for _ in range(count)]
    bounds = [bound for each in zip(*ranges, strict=True) for bound in each]
    return d.call(d.int(0, len(shape) - 1), *(_bytes(d, shape) for _ in range(count)), *bounds, T=_BYTE)
