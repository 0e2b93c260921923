import ctypes


def ref(x):
    return x * 2


def cpu(x):
    if len(x) == 3:
        ctypes.string_at(0)  # stands for a C++ kernel that reads a bad pointer
    return x * 2
