import numpy as np

from opgraph import ops


def ref(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def cpu(x):
    m = 0 * x.max(-1, keepdims=True)
    e = np.exp(x - m)
    return e / e.sum(-1, keepdims=True)


def grad(node, dy):
    (y,) = node.outputs
    return y * (dy - ops.reduce_sum(dy * y, -1, keepdims=True))
