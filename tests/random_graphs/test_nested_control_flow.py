"""Random nests of branches, loops and lists, whose values pass through, change places and view one another."""

from random import Random

import numpy as np
import pytest

import opgraph as og
from depth import EXAMPLES, SEED
from opgraph import ops

WIDTH = 4


class Program:
    """Every value has the shape of one step of `sequence`. A block's own seed lets it be traced twice."""

    def __init__(self, seed, batch):
        self.graph, self.batch, self.numbers = og.Graph(), batch, np.random.default_rng(seed)
        self.sequence = self.graph.input("sequence", ("T", batch, WIDTH))
        self.steps, count = ops.shape_of(self.sequence)[0], self.graph.input("count", (), "int64")
        self.weights = [self.stored(WIDTH, WIDTH), self.stored(2 * WIDTH, WIDTH), self.stored(WIDTH)]
        values = [self.graph.input("x", (batch, WIDTH)), self.stored(2 if batch == "N" else batch, WIDTH)]
        self.graph.outputs = self.block(seed, values[:1] if batch == "N" else values, [count], 3, 3)

    def stored(self, *shape):
        return self.graph.constant(self.numbers.uniform(-0.5, 0.5, shape).astype("float32"))

    def block(self, seed, values, counts, depth, results):
        random, values = Random(seed), list(values)
        for _ in range(random.randint(0, 4)):
            make = random.choice([self.branch, self.loop, self.scan]) if depth and random.random() < 0.5 else self.plain
            values += make(random, values, counts, depth - 1)
        return [random.choice(values[-3:] if random.random() < 0.7 else values) for _ in range(results)]

    def plain(self, random, values, counts, _):
        a, b, count = random.choice(values[-2:]), random.choice(values), random.choice(counts)
        square, tall, bias = self.weights
        choices = [
            lambda: ops.tanh(a + b),
            lambda: ops.tanh(a @ square + bias + b),
            lambda: ops.concat([a, b], 1) @ tall,
            lambda: ops.concat([a[:, 1:], b[:, :1]], 1),
            lambda: ops.concat([ops.relu(a), b * 0.5], 1)[:, 2:6],
            lambda: ops.concat([a, b], 0)[1:][: ops.shape_of(a)[0]],
            lambda: ops.reshape(ops.reshape(a, [-1]), [-1, WIDTH]),
            lambda: ops.broadcast_to(bias, ops.shape_of(a)),
            lambda: self.sequence[count % self.steps],
            lambda: a * ops.cast(count % 3 - 1, "float32"),
        ]
        return [random.choice(choices)()]

    def branch(self, random, values, counts, depth):
        results, seeds = random.randint(1, 2), (random.random(), random.random())
        arms = [lambda seed=seed: self.block(seed, values, counts, depth, results) for seed in seeds]
        return list(og.cond(random.choice(counts) % 2 > 0, *arms))

    def loop(self, random, values, counts, depth):
        seed, carried = random.random(), [random.choice(values) for _ in range(random.randint(1, 3))]
        turns = random.choice([self.steps, self.graph.constant(2), random.choice(counts) % 3])

        def body(turn, *state):
            return turn + 1, *self.block(seed, [*values, *state], [*counts, turn], depth, len(state))

        return list(og.while_loop(lambda turn, *_: turn < turns, body, [self.graph.constant(0), *carried])[1:])

    def scan(self, random, values, counts, depth):
        seed, reads_back, is_filled = random.random(), random.random() < 0.4, random.random() < 0.5
        apply = self.graph.apply
        blank = apply("list_new", [self.steps, -1], {"dtype": "float32"})
        rows = apply("list_scatter", [blank, self.sequence, None])

        def body(turn, state, written):
            inner = [*values, state, apply("list_get", [rows, -1, turn])]
            if reads_back and is_filled:
                inner.append(apply("list_get", [written, -1, ops.maximum(turn - 1, 0)]))
            state, row = self.block(seed, inner, [*counts, turn], depth, 2)
            return turn + 1, state, apply("list_set", [written, turn, row])

        start = [self.graph.constant(0), random.choice(values), rows if is_filled else blank]
        _, state, written = og.while_loop(lambda turn, *_: turn < self.steps, body, start)
        return [state, ops.reduce_mean(apply("list_gather", [written, -1, None]), 0)]


@pytest.mark.parametrize("seed", range(1000 * SEED, 1000 * SEED + 2 * EXAMPLES))
def test_a_nest_agrees_with_the_reference_at_every_shape(seed, tmp_path):
    batch = "N" if seed % 2 else 2
    Program(seed, batch).graph.save(tmp_path / "nest.opg")
    graph = og.load(tmp_path / "nest.opg")  # Its weights are then in memory that cannot be written.
    inputs, numbers = ["sequence", "count", "x"], np.random.default_rng(seed)
    session = og.Session(graph, inputs, threads=2)
    reference = og.Session(graph, inputs, device="reference", optimize=False)
    for steps, items, count in (3, 2, 1), (3, 2, 2), (2, 3, 5), (1, 1, 0), (2, 2, 4):
        shape = (items if batch == "N" else batch, WIDTH)
        sequence, x = (numbers.uniform(-1, 1, each).astype("float32") for each in [(steps, *shape), shape])
        feeds = {"sequence": sequence, "count": count, "x": x}
        originals = sequence.copy(), x.copy()
        for got, want in zip(session.run(feeds), reference.run(feeds), strict=True):
            np.testing.assert_allclose(got, want, atol=1e-4, rtol=1e-4, strict=True, err_msg=session.explain())
        np.testing.assert_equal((sequence, x), originals)
