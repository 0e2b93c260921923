"""Activations, losses and their gradients."""

from tensorflow_oracle.drawing import FLOATS, INDEXES, NUMBERS, case


def _alpha(d):
    return d.choice([None, 0.1, -0.5, 2.0]) if "Leaky" in d.op else None


@case("Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus", "Softsign", "Sigmoid", "Tanh", "L2Loss")
def activation(d):
    x = d.array(d.shape(), d.choice([*FLOATS, *NUMBERS] if d.op.startswith("Relu") else FLOATS), special=True)
    return d.call(x + x, alpha=_alpha(d))


@case("ReluGrad", "Relu6Grad", "LeakyReluGrad", "EluGrad", "SeluGrad", "SoftplusGrad", "SoftsignGrad")
@case("SigmoidGrad", "TanhGrad")
def activation_grad(d):
    shape, dtype = d.shape(), d.choice([*FLOATS, *NUMBERS] if d.op.startswith("Relu") else FLOATS)
    x = d.array(shape, dtype)
    return d.call(d.array(shape, dtype), x + x, alpha=_alpha(d))


@case("Softmax", "LogSoftmax")
def softmax(d):
    return d.call(d.array(d.shape(1), d.choice(FLOATS), special=True))


@case("SoftmaxCrossEntropyWithLogits")
def cross_entropy(d):
    shape, dtype = d.shape(2, 2), d.choice(FLOATS)
    logits, labels = ([1 if d.chance(0.15) else size for size in shape] for _ in range(2))
    return d.call(d.array(logits, dtype), d.uniform(labels, dtype, 0, 1))


@case("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(d):
    logits = d.array((d.size(), d.int(1, 4)), d.choice(FLOATS))
    return d.call(logits, d.positions(len(logits), logits.shape[1], stray=0.1))


@case("InTopK", "InTopKV2")
def in_top_k(d):
    scores, dtype, k = d.array((d.size(), d.int(1, 5)), special=True), d.choice(INDEXES), d.int(0, 4)
    targets = d.positions(len(scores), scores.shape[1], dtype, stray=0.3)
    return d.call(scores, targets, k=k) if d.op == "InTopK" else d.call(scores, targets, d.index(k, dtype))
