def expand(x):
    return x * 2


def ref(x):
    return x * 2


def cpu(x):
    raise RuntimeError("the fast kernel was called")
