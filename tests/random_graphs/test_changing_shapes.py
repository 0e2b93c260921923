"""One session serves any shapes in any order, as a new one on `reference` serves each."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import opgraph as og
from depth import seeded
from opgraph.registry.builtin import BUILTIN_OPS
from opgraph.shape_inference.sizes import fresh
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.testing import valid_calls
from opgraph.testing.comparison import difference
from opgraph.testing.graphs.agreement import random_graphs
from opgraph.testing.running import graph_inputs

# On both sides of the choices of threads, of bands and of Winograd's tiles.
LENGTHS = (0, 1, 1, 2, 3, 4, 5, 7, 8, 12, 13, 16, 21, 32, 41)
TOLERANCES = {"float32": 1e-4, "float64": 1e-10}


def outcome(session, feeds):
    try:
        return session.run(feeds)
    except og.Error as error:
        return error


def assert_same(got, expected, session, tolerances=TOLERANCES):
    if isinstance(expected, og.Error) or isinstance(got, og.Error):
        assert type(got) is type(expected), (got, expected)
        return
    for a, b in zip(got, expected, strict=True):
        assert difference(a, b, tolerances.get(b.dtype.name)) is None, session.explain()


def drawn_shape(shape, random):
    """Either end may hold the channels, so each is kept as a rule."""
    lengths = LENGTHS[: 8 if len(shape) > 4 else None]
    inner = [random.choice(lengths) if random.random() < 0.8 else size for size in shape[1:]]
    channels = random.choice([0, -1])
    inner[channels] = shape[1:][channels]
    return (random.choice((0, 1, 1, 1, 2, 3)), *inner)


@seeded(3)
@given(random_graphs(), st.integers(0, 255), st.sampled_from([{}, {}, {"deterministic": True}, {"optimize": False}]))
def test_a_random_graph_agrees_at_every_shape(example, seed, switches):
    note(repr(example))
    graph, feeds, random = example.graph, dict(example.feeds), Random(seed)
    x = graph.inputs[0]
    shape, x.type = feeds[x].shape, TensorType(x.dtype, tuple(fresh() for _ in x.shape))
    session = og.Session(graph, list(feeds), threads=2, **switches)
    shapes = [shape, (shape[0] + 1, *shape[1:]), *(drawn_shape(shape, random) for _ in range(8))]
    random.shuffle(shapes)
    for each in shapes:
        note(each)
        feeds[x] = np.random.default_rng(seed).uniform(-2, 2, each).astype(x.dtype)
        expected = outcome(og.Session(graph, list(feeds), device="reference", optimize=False), feeds)
        assert_same(outcome(session, feeds), expected, session)


@pytest.mark.parametrize(
    "op", [op for op in BUILTIN_OPS if not op.structural and not op.effect], ids=lambda op: op.name
)
def test_an_op_on_free_sizes_gives_what_it_gives_on_numbers(op):
    @seeded(1 / 8 if op.elementwise else 1 / 4)
    @given(valid_calls(op))
    def check(call):
        graph = og.Graph()
        inputs, feeds = graph_inputs(call, graph)
        outputs = graph.add(op, inputs, call.attrs)
        for value in feeds:
            value.type = TensorType(value.dtype, tuple(fresh() for _ in value.shape))
        session = og.Session(graph, list(feeds), outputs, deterministic=True)
        for cut in None, -1, 1, 0:  # The first axes shrink together.
            fed = {value: array[:cut] if array.ndim else array for value, array in feeds.items()}
            assert_same(outcome(session, fed), outcome(og.Session(graph, list(fed), outputs), fed), session, {})

    check()
