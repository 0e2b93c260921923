def ref(x):
    return (x * x).sum(1), x.sum(1)


def grad(node, dy, ds):
    (x,) = node.inputs
    return 2 * x * dy[:, None] + ds[:, None]
