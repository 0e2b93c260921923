"""Random programs of branches, loops and lists, and their slopes by finite differences."""

import random

import numpy as np

import opgraph as og
from opgraph import ops


def call(op, first, *inputs, **attrs):
    return first.graph.apply(op, [first, *inputs], attrs)


def list_of(x):
    return call("list_scatter", call("list_new", ops.shape_of(x)[0], -1, dtype=x.dtype), x, None)


def counted(count, step, *state):
    return og.while_loop(lambda i, *_: i < count, lambda i, *rest: (i + 1, *step(i, *rest)), [count * 0, *state])[1:]


def nest(seed, x, w, n, kinds, depth):
    """Return a value shaped like x (N, 3). Each statement may use w (3, 3), the count n, and any earlier value."""

    def block(seed, values, counts, depth, count):
        own, values = random.Random(seed), list(values)  # a body may be traced twice
        for _ in range(own.randint(1, 2)):
            values += statement(own, values, counts, depth)
        return [values[-1], *(own.choice(values) for _ in range(count - 1))]

    def statement(own, values, counts, depth):
        a, b, k, first, second = values[-1], own.choice(values), own.choice(counts), own.random(), own.random()

        def turn(i, *state):
            return block(first, [*values, *state], [*counts, i + 1], depth - 1, len(state))

        match own.choice(kinds if depth and own.random() < 0.8 else ["mix", "product", "row"]):
            case "mix":
                return [ops.sin(a) * b]
            case "product":
                return [ops.tanh(a @ own.choice([lambda: w, lambda: w * w, lambda: ops.transpose(w)])() + b)]
            case "row":
                return [ops.sin(a + own.choice([lambda: w[-(k % 3)], lambda: ops.gather(w, k % 3, 1)])())]
            case "cond":
                test = own.choice([lambda: k > 1, lambda: ops.reduce_sum(b) > 0.123])()
                return og.cond(test, *(lambda s=s: block(s, values, counts, depth - 1, 2) for s in (first, second)))
            case "counted":
                return counted(k, turn, b, a)
            case "uncounted":
                body = lambda i, *state: (i + 1, *turn(i, *state))  # noqa: E731
                return og.while_loop(lambda i, *_: i * i < k, body, [k * 0, b, a])[1:]
        rows = list_of(ops.stack([a, b]))

        def write(i, items):
            return [call("list_set", items, 1 - i, turn(i, call("list_get", rows, ops.shape_of(a), i))[0])]

        mapped = call("list_gather", counted(k * 0 + 2, write, rows)[0], ops.shape_of(a), None)
        return [mapped[0], mapped[1]]

    return block(seed, [x], [n], depth, 1)[0]


def assert_slopes(y, feeds, xs, device="reference"):
    """Compare the gradients of a scalar, along a random direction for each x, with central differences."""
    rng, step = np.random.default_rng(1), 1e-6
    gradients = og.Session(y.graph, list(feeds), og.gradients(y, xs), device=device).run(feeds)
    forward = og.Session(y.graph, list(feeds), [y], device=device)
    for x, gradient in zip(xs, gradients, strict=True):
        direction = rng.standard_normal(feeds[x].shape)
        above, below = (forward.run(feeds | {x: feeds[x] + sign * step * direction})[0] for sign in (1, -1))
        assert gradient.shape == direction.shape
        np.testing.assert_allclose(np.sum(gradient * direction), (above - below) / (2 * step), rtol=1e-5, atol=1e-7)
