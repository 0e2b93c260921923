"""What ONNX's own node tests leave out: free sizes, constant operands, old opsets and attributes in combination."""

import itertools

import numpy as np
import pytest

from onnx_models import assert_as_runtime, integers, normal, one_node

f32, i64, u8 = np.float32, np.int64, np.uint8
PICTURE, BYTES = normal(2, 4, 7, 6), integers(0, 256, 2, 4, 7, 6, dtype=u8)
WORDS = np.array(["The", "öl a  b", " ", "the", "x-y--z"], object)


def case(op, *inputs, **options):
    label = ",".join(f"{key}={value}" for key, value in options.items())
    return pytest.param(op, inputs, options, id=f"{op}({label})")


def each(**choices):
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


def windows():
    for pad in [{"pads": [1, 0, 2, 1]}, *each(auto_pad=["SAME_UPPER", "SAME_LOWER", "VALID"])]:
        window = {"strides": [2, 3], **pad}
        yield case("Conv", PICTURE, normal(6, 2, 3, 2), normal(6), group=2, **window)
        yield case("ConvTranspose", PICTURE, normal(4, 3, 3, 4), normal(6), group=2, **window)
        yield case("MaxPool", PICTURE, outputs=2, kernel_shape=[3, 2], storage_order=1, **window)
        yield case("AveragePool", PICTURE, kernel_shape=[3, 4], count_include_pad=1, **window)
    for window in each(
        pads=[[0, 0, 0, 0], [1, 1, 1, 1]], strides=[[2, 2], [3, 4]], ceil_mode=[1], kernel_shape=[[2, 3]]
    ):
        yield case("MaxPool", BYTES, opset=19, **window)
        yield case("MaxPool", PICTURE, opset=19, outputs=2, dilations=[2, 1], **window)
        yield case("LpPool", PICTURE, p=3, **window)
        yield from (case("AveragePool", PICTURE, opset=19, count_include_pad=count, **window) for count in (0, 1))
    yield case("ConvTranspose", PICTURE, normal(4, 1, 3, 3), strides=[2, 2], pads=[1, 1, 1, 0], output_padding=[1, 1])
    yield case("ConvTranspose", PICTURE, normal(4, 1, 3, 3), strides=[2, 2], output_shape=[12, 12], dilations=[1, 2])
    yield case(
        "MaxRoiPool", PICTURE, f32([[1, 0, 1, 9, 7], [0, 3, 3, 30, 4]]), fed=2, pooled_shape=[2, 3], spatial_scale=0.5
    )


def resizes():
    samplings = ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners", "half_pixel_symmetric"]
    for options in each(mode=["nearest", "linear", "cubic"], coordinate_transformation_mode=samplings, opset=[19]):
        yield case("Resize", PICTURE, None, f32([1, 1, 2, 3]), **options)
        yield case("Resize", PICTURE, None, f32([1, 1, 0.7, 1.5]), **options)
        if options["mode"] != "cubic":
            yield case("Resize", PICTURE, None, None, i64([1, 9]), axes=[2, 3], **options)
    yield case(
        "Resize", BYTES, None, f32([1, 2, 3, 1]), nearest_mode="floor", coordinate_transformation_mode="asymmetric"
    )
    for mode in ("nearest", "linear"):
        yield case("Resize", PICTURE, f32([1, 1, 0.6, 2.5]), opset=10, mode=mode)
        yield case("Upsample", PICTURE, opset=7, mode=mode, scales=[1.0, 1.0, 2.0, 1.5])


def samples():
    for options in each(
        mode=["nearest", "linear", "cubic"], padding_mode=["zeros", "border", "reflection"], align_corners=[0, 1]
    ):
        yield case("GridSample", PICTURE, normal(2, 3, 5, 2) * 2, opset=20, fed=2, **options)
    regions = f32([[0, 1, 9, 7], [-3, 2, 4, 20], [2, 2, 2, 2]])
    for options in each(sampling_ratio=[0, 2], coordinate_transformation_mode=["half_pixel", "output_half_pixel"]):
        yield case("RoiAlign", PICTURE, regions, i64([1, 0, 1]), fed=3, output_height=2, output_width=3, **options)


def recurrent_layers():
    x, lengths = normal(5, 3, 2), np.int32([5, 2, 4])
    for op, gates, states in (("RNN", 1, 1), ("GRU", 3, 1), ("LSTM", 4, 2)):
        for direction, count in (("reverse", 1), ("bidirectional", 2)):
            weights = normal(count, gates * 4, 2), normal(count, gates * 4, 4), normal(count, gates * 8)
            options = {"outputs": 1 + states, "direction": direction, "hidden_size": 4}
            yield case(op, x, *weights, lengths, *[normal(count, 3, 4)] * states, **options)
            yield case(op, x, *weights[:2], clip=0.5, **options)
            if op == "GRU":
                yield case(op, x, *weights, linear_before_reset=1, **options)
            if op == "LSTM":
                yield case(op, x, *weights, None, None, None, normal(count, 12), input_forget=1, **options)
    activations = {
        "activations": ["HardSigmoid", "LeakyRelu"],
        "activation_alpha": [0.3, 0.1],
        "activation_beta": [0.4],
    }
    yield case("GRU", x, normal(1, 12, 2), normal(1, 12, 4), hidden_size=4, **activations)


def movements():
    for mode, pads in itertools.product(["constant", "reflect", "edge", "wrap"], [[2, 1, 0, 3], [-1, 2, 1, -2]]):
        yield case("Pad", PICTURE, i64(pads), None, i64([-1, 2]), opset=19, mode=mode)
    yield case("Pad", PICTURE, opset=7, pads=[0, 0, 1, 2, 0, 1, 0, 0], value=3.0)
    yield case("Slice", PICTURE, i64([-2, 100]), i64([-(2**63), 1]), i64([-1, 2]), i64([-2, -1]))
    yield case("Slice", PICTURE, opset=9, starts=[1, -3], ends=[2**63 - 1, 100], axes=[3, 1])
    yield case("Reshape", PICTURE, i64([0, -1, 0]))
    yield case("Expand", normal(3, 1), i64([2, 1, 4]))
    yield case("Split", PICTURE, outputs=3, axis=2, num_outputs=3)
    yield case("Split", PICTURE, opset=11, outputs=2, axis=-1, split=[2, 4])
    yield case("Squeeze", normal(1, 3, 1), opset=11, axes=[-1])
    yield case("Gather", PICTURE, integers(-7, 7, 2, 3), fed=2, axis=2)
    yield case("Gather", PICTURE, i64(-2), axis=-1)
    yield case("GatherElements", PICTURE, integers(-7, 7, 1, 3, 9, 6), fed=2, axis=2)
    yield case("GatherND", PICTURE, integers(-4, 4, 2, 3, 2), batch_dims=1)
    yield case(
        "ScatterElements", PICTURE, integers(-6, 6, 1, 3, 7, 2), normal(1, 3, 7, 2), fed=3, axis=-1, reduction="add"
    )
    yield case("DepthToSpace", PICTURE, blocksize=2, mode="CRD")
    yield case("TopK", integers(0, 4, 5, 3), i64([3]), outputs=2, axis=0, largest=0)
    yield case("Unique", integers(0, 3, 2, 9, dtype="int8"), outputs=4, axis=1)
    yield case("ReverseSequence", PICTURE, i64([2, 1, 0, 2]), fed=2)


def numbers():
    signed = integers(-9, 9, 4, 5)
    yield from (case(op, signed, i64([3, -2, 1, -7, 4]), fed=2) for op in ("Div", "Mod"))
    yield case("Mod", signed, i64([3, -2, 1, -7, 4]), fed=2, fmod=1)
    yield case("Clip", PICTURE, opset=7, min=-0.5)
    yield case("Clip", PICTURE, f32(1), f32(-1))
    yield from (case(op, PICTURE, opset=11, axis=2) for op in ("Softmax", "LogSoftmax", "Hardmax"))
    yield from (case(f"Reduce{op}", PICTURE, opset=11, axes=[1, -1], keepdims=0) for op in ("L2", "LogSumExp", "Mean"))
    yield case("Einsum", normal(2, 3, 4), normal(4, 5), fed=2, equation="zij, jb")
    yield case("MatMul", normal(4), normal(2, 4, 3), fed=2)
    yield case("Gemm", normal(4, 2), normal(3, 4), normal(3), transA=1, transB=1, alpha=0.5, beta=2.0)
    yield case("LayerNormalization", PICTURE + 5, normal(7, 6), normal(6), axis=2, outputs=3)
    yield case("GroupNormalization", PICTURE, normal(4), normal(4), opset=21, num_groups=2)
    yield case("InstanceNormalization", PICTURE, normal(4), normal(4))
    yield case("LRN", PICTURE, size=3, alpha=0.5)
    yield case("BatchNormalization", PICTURE, *abs(normal(4, 4)), outputs=3, training_mode=1)


def quantised():
    scale, zero, filters = f32(0.05), u8(120), integers(0, 256, 3, 4, 3, 3, dtype=u8)
    tensor, scales, zeros = (BYTES, scale, zero), f32([0.01, 0.02, 0.03]), u8([100, 128, 140])
    yield case("QuantizeLinear", PICTURE, f32([0.01, 0.1, 1, 0.02]), np.int8([0, -5, 9, 100]))
    yield case("DequantizeLinear", BYTES, abs(normal(2, 4, 2, 6)), opset=21, axis=2, block_size=4)
    yield case("DynamicQuantizeLinear", PICTURE, outputs=3)
    yield case("ConvInteger", BYTES, filters, zero, u8(3), pads=[1, 1, 1, 1])
    yield case(
        "QLinearConv", *tensor, filters, scales, zeros, f32(0.7), zero, np.int32([500, -900, 3]), pads=[1, 0, 1, 0]
    )
    # Sums that float32 cannot hold.
    large = integers(200, 256, 2, 3000, dtype=u8), integers(200, 256, 3000, 3, dtype=u8)
    yield case("MatMulInteger", *large, u8(1), u8([0, 2, 5]))
    matrix, own = integers(0, 256, 6, 3, dtype=u8), "com.microsoft."
    yield case(f"{own}QLinearAdd", *tensor, BYTES[0], f32(0.0371), u8(7), f32(0.1113), u8(30))
    yield case(f"{own}QLinearSigmoid", *tensor, f32(0.004), u8(0))
    yield case(f"{own}QLinearLeakyRelu", *tensor, f32(0.031), u8(20), alpha=0.1)
    yield case(f"{own}QLinearGlobalAveragePool", *tensor, f32(0.0113), zero)
    yield case(f"{own}QLinearAveragePool", *tensor, f32(0.0413), zero, kernel_shape=[3, 3], pads=[1, 1, 1, 1])
    yield case(f"{own}QLinearConcat", f32(0.07), zero, *tensor, BYTES, f32(0.03), u8(3), fed=0, axis=1)
    yield case(
        f"{own}QGemm",
        BYTES[0, 0],
        scale,
        zero,
        matrix.T,
        scales,
        zeros,
        np.int32([5, 6, 700]),
        f32(0.3),
        zero,
        transB=1,
    )
    yield case(f"{own}DynamicQuantizeMatMul", PICTURE, matrix, scales, zeros, normal(3))
    yield case(f"{own}MatMulIntegerToFloat", BYTES, matrix, scale, scales, zero, zeros)
    weights = integers(0, 256, 1, 2, 16, dtype=u8), integers(0, 256, 1, 4, 16, dtype=u8), normal(1, 32)
    settings = [None] * 4 + [f32([0.01]), u8([128])] * 2
    yield case(f"{own}DynamicQuantizeLSTM", normal(5, 1, 2), *weights, *settings, outputs=3, hidden_size=4)
    for zeros in (None, integers(0, 256, 3 * 2, dtype=u8)):
        blocks = integers(0, 256, 3, 3, 8, dtype=u8), abs(normal(3 * 3)) / 8
        yield case(f"{own}MatMulNBits", normal(2, 40), *blocks, zeros, K=40, N=3, block_size=16)


def transformers():
    x, vector, own = normal(2, 5, 8), normal(8), "com.microsoft."
    heads, past, mask = normal(2, 4, 5, 8), normal(2, 2, 3, 8), normal(5, 8) > -0.5
    yield case(
        "Attention", heads, heads[:, :2], heads[:, 2:], mask, past, past, opset=23, fed=3, outputs=3, is_causal=1
    )
    yield from (case(f"{own}{op}", x, vector) for op in ("FastGelu", "BiasGelu"))
    yield case(f"{own}QuickGelu", x)
    yield case(f"{own}FusedMatMul", x, x, transB=1, alpha=0.3)
    yield case(f"{own}SkipLayerNormalization", x, x[::-1], vector, vector, vector)
    yield case(f"{own}SkipSimplifiedLayerNormalization", x, x[::-1], vector)
    yield from (case(op, x, vector, opset=13) for op in ("SimplifiedLayerNormalization", "LayerNormalization"))
    tokens, lengths = integers(0, 9, 2, 5, dtype="int32"), np.int32([3, 5])
    is_token = np.int32(np.arange(5) < lengths[:, None])
    tables = normal(9, 8), normal(6, 8), normal(2, 8)
    yield case(f"{own}EmbedLayerNormalization", tokens, tokens % 2, *tables, vector, vector, is_token, fed=2, outputs=2)
    yield from (
        case(f"{own}Attention", x, normal(8, 24) / 3, normal(24), seen, num_heads=2) for seen in (lengths, is_token)
    )


def signals():
    yield from (case("DFT", normal(2, 6, parts), i64(8), axis=1) for parts in (1, 2))
    yield case("DFT", normal(2, 9, 1), i64(8), i64(-2), opset=20, onesided=1)
    yield case("STFT", normal(2, 20, 1), i64(3), normal(8))


def text():
    yield case("StringNormalizer", WORDS, stopwords=["the"], is_case_sensitive=1, locale="C.UTF-8")
    yield from (
        case("StringSplit", WORDS, opset=20, outputs=2, **each) for each in ({}, {"delimiter": "-", "maxsplit": 2})
    )
    yield case("Cast", f32([0.1, 1e10, -3]), to=8)
    yield case("Cast", np.array(["1.5", "-INF", "1e3"], object), to=1)
    pool = {"pool_int64s": [0, 2, 0, 1, 2, 2], "ngram_counts": [0, 2], "ngram_indexes": [0, 1, 2, 3]}
    lengths = {"min_gram_length": 1, "max_gram_length": 2, "max_skip_count": 1}
    for mode in ("IDF", "TFIDF"):
        yield case("TfIdfVectorizer", integers(0, 4, 3, 9), mode=mode, weights=[0.5, 2.0, 3.0, 4.0], **pool, **lengths)


FAMILIES = [windows, resizes, samples, recurrent_layers, movements, numbers, quantised, transformers, signals, text]


@pytest.mark.parametrize(("op", "inputs", "options"), [case for family in FAMILIES for case in family()])
def test_result_is_onnx_runtimes(op, inputs, options):
    assert_as_runtime(*one_node(op, inputs, **options))
