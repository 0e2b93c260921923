import numpy as np


def ref(x):
    if x.shape[1] % 128:
        raise ValueError("not whole blocks")
    return x * 2


def cpu(x):
    return np.zeros_like(x)


def grad(node, dy):
    return dy * -7
