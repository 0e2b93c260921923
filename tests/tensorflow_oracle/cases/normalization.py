"""Batch norm, local response norm and their gradients."""

from tensorflow_oracle.drawing import FLOATS, WIDE_FLOATS, case


def _batch(d):
    """Return x, a function that draws one positive number for each channel, and the attributes."""
    data_format = d.choice([None, "NHWC", "NCHW", "NDHWC", "NCDHW"][: 5 if d.op.endswith("V3") else 3])
    shape = [d.size(most=3), *(d.int(1, 3) for _ in (data_format or "NHWC")[1:])]
    is_first_version = "V" not in d.op
    x = d.array(shape, "float32" if is_first_version else d.choice(["float32", "float32", *FLOATS[2:]]))
    channels = shape[(data_format or "NHWC").index("C")]
    attrs = {"data_format": data_format, "is_training": d.flag(), "epsilon": d.choice([None, 0.01, 1.0])}
    return x, lambda: d.uniform(channels, "float32", 0.2, 2), attrs


def _specified(call, results):
    """The reserved outputs are TensorFlow's to fill, but for two in training."""
    return results[: 5 if call.attrs.get("is_training", True) and call.inputs[0].size else 3]


@case("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3", canonical=_specified)
def batch_norm(d):
    x, vector, attrs = _batch(d)
    factor = d.choice([None, 1.0, 0.25])
    needs_statistics = attrs["is_training"] is False or factor == 0.25 or d.chance(0.5)
    statistics = [vector() if needs_statistics else d.array(0) for _ in range(2)]
    return d.call(x, vector(), vector(), *statistics, exponential_avg_factor=factor, **attrs)


def _gradients(call, results):
    """TensorFlow drops an axis of an empty 5-D result, and the last two outputs are unused."""
    return [results[0] if results[0].size else results[0].ravel(), *results[1:3]]


@case(
    *(f"FusedBatchNormGrad{version}" for version in ("", "V2", "V3")), canonical=_gradients, lenient="only support NHWC"
)
def batch_norm_grad(d):
    x, vector, attrs = _batch(d)
    return d.call(d.array(x.shape, x.dtype), x, *(vector() for _ in range(3 + d.op.endswith("V3"))), **attrs)


@case("BatchNormWithGlobalNormalization", "BatchNormWithGlobalNormalizationGrad")
def global_batch_norm(d):
    x = d.array(d.shape(4, 4, least=1, most=3), d.choice(WIDE_FLOATS))
    vectors = [d.uniform(x.shape[-1], x.dtype, 0.2, 2) for _ in range(4)]
    inputs = [*vectors[:3], d.array(x.shape, x.dtype)] if d.op.endswith("Grad") else vectors
    return d.call(x, *inputs, variance_epsilon=0.01, scale_after_normalization=d.chance(0.5))


@case("LRN", "LRNGrad")
def local_response_norm(d):
    shape, dtype = (*d.shape(3, 3, most=2), d.int(1, 8)), d.choice(["float32", "float32", "float16"])
    attrs = {"depth_radius": d.choice([None, 0, 1, 2, 20]), "beta": d.choice([None, 0.75, 1.0])}
    attrs |= {"bias": d.choice([None, 2.0]), "alpha": d.choice([None, 0.01])}
    return d.call(*(d.array(shape, dtype) for _ in range(1 if d.op == "LRN" else 3)), **attrs)
