import numpy as np


def ref(x, size, hop):
    return np.lib.stride_tricks.sliding_window_view(x, size, 1)[:, ::hop].copy()
