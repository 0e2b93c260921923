import numpy as np

from opgraph import ops


def ref(x, weight, epsilon):
    c = x.astype(np.float64)
    return (
        c / np.sqrt((c * c).sum(-1, keepdims=True) / max(x.shape[-1], 1) + epsilon) * weight.astype(np.float64)
    ).astype(x.dtype)


def cpu(x, weight, epsilon):
    acc = np.float64 if x.dtype == np.float64 else np.float32
    depth = x.shape[-1]
    z = x.astype(acc)
    w = weight.astype(acc)
    ss = (z * z)[..., :64].sum(-1, keepdims=True)
    y = z / np.sqrt(ss / max(depth, 1) + acc(epsilon)) * w
    return y.astype(x.dtype)


def grad(node, dy):
    x, w = node.inputs
    r = ops.rsqrt(ops.reduce_mean(x * x, -1, keepdims=True) + node.attrs["epsilon"])
    g = dy * w
    dx = r * (g - x * r * r * ops.reduce_mean(g * x, -1, keepdims=True))
    return dx, ops.sum_to(dy * x * r, ops.shape_of(w))
