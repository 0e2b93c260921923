"""The strided copy and gather, at sizes that cross tiles and threads."""

import itertools

import numpy as np
import pytest

import opgraph as og
from cpu.single_op import assert_like_reference, random, run, session_for

WIDTHS_OF_ELEMENTS = ["uint8", "float16", "float32", "int64"]


@pytest.mark.parametrize("dtype", WIDTHS_OF_ELEMENTS)
@pytest.mark.parametrize("shape", [(3, 67, 5, 131), (70, 2, 301, 3), (2, 3, 2, 4099)])
def test_every_transposition(shape, dtype):
    x, orders = random(*shape, dtype=dtype), list(itertools.permutations(range(4)))
    results = run(lambda x: [og.ops.transpose(x, axes=axes) for axes in orders], x)
    for axes, result in zip(orders, results, strict=True):
        assert np.array_equal(result, x.transpose(axes)), axes


@pytest.mark.parametrize("dtype", WIDTHS_OF_ELEMENTS)
def test_slices_and_their_adjoints(dtype):
    x, rng = random(9, 130, 257, dtype=dtype), np.random.default_rng(0)
    for _ in range(10):
        step = [int(rng.choice([1, 1, -1, 2, -3])) for _ in x.shape]
        start = [int(rng.integers(2)) if way > 0 else size - 1 for way, size in zip(step, x.shape, strict=True)]
        where = tuple(slice(first, None, way) for first, way in zip(start, step, strict=True))
        restored = np.zeros_like(x)
        restored[where] = x[where]

        def build(value, start=start, step=step, size=x[where].shape):
            part = og.ops.slice(value, start=start, size=size, step=step)
            return part, og.ops.unslice(part, shape=x.shape, start=start, step=step)

        part, whole = run(build, x)
        assert np.array_equal(part, x[where])
        assert np.array_equal(whole, restored)


def test_adjacent_elements_are_sliced_without_a_copy():
    x = random(6, 5)
    session, feeds = session_for(lambda x: og.ops.reduce_sum(og.ops.slice(x, start=(2, 0), size=(3, 5))), [x])
    assert session.run(feeds)[0] == pytest.approx(x[2:5].sum())
    assert "copy" not in session.explain()


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric"])
def test_padding_of_every_axis(mode):
    x, widths = random(3, 61, 70, 5), ((1, 2), (7, 0), (33, 69), (0, 3))
    assert np.array_equal(run(lambda x: og.ops.pad(x, widths=widths, mode=mode), x)[0], np.pad(x, widths, mode))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_concat_with_an_empty_and_a_repeated_part(axis):
    a, b = random(40, 50, 30), random(40, 50, 30, seed=1)
    empty = a.take([], axis)
    (joined,) = run(lambda a, b, empty: og.ops.concat([a, empty, b, a], axis=axis), a, b, empty)
    assert np.array_equal(joined, np.concatenate([a, b, a], axis))


@pytest.mark.parametrize("shape", [(), (70,), (50, 1), (30, 1, 70)])
def test_broadcast(shape):
    x = random(*shape)
    assert np.array_equal(
        run(lambda x: og.ops.broadcast_to(x, shape=(30, 50, 70)), x)[0], np.broadcast_to(x, (30, 50, 70))
    )


def test_blocks_and_windows():
    blocks = {"block": (2, 3), "widths": ((1, 2), (0, 4))}
    assert_like_reference(lambda x: og.ops.space_to_batch(x, **blocks), random(2, 45, 50, 16))
    assert_like_reference(lambda x: og.ops.batch_to_space(x, **blocks), random(12, 24, 18, 16))
    window = {"size": (3, 2), "stride": (2, 3), "pad": 1, "dilation": (1, 2), "cover_all": True}
    assert_like_reference(lambda x: og.ops.im2col(x, **window), random(2, 8, 46, 50))


@pytest.mark.parametrize("index_type", ["int32", "int64"])
@pytest.mark.parametrize(("axis", "batch_dims"), [(0, 0), (1, 1), (2, 0), (2, 1), (3, 1)])
def test_gather_and_its_adjoint(axis, batch_dims, index_type):
    x = random(5, 40, 50, 3)
    indexes = np.random.default_rng(0).integers(x.shape[axis], size=(5, 7)).astype(index_type)

    def build(values, indexes):
        picked = og.ops.gather(values, indexes, axis=axis, batch_dims=batch_dims)
        return picked, og.ops.gather_grad(picked, indexes, shape=x.shape, axis=axis, batch_dims=batch_dims)

    assert_like_reference(build, x, indexes, tolerance=1e-6)


@pytest.mark.parametrize("index", [-1, 4, 2**40])
def test_an_index_out_of_range_is_an_error_that_the_session_survives(index):
    x = random(4, 3)
    session, feeds = session_for(lambda x, i: og.ops.gather(x, i, name="pick"), [x, np.array([0, index])])
    with pytest.raises(og.Error, match=rf'gather "pick".*index {index} '):
        session.run(feeds)
    assert np.array_equal(session.run({**feeds, "x1": np.array([3, 0])})[0], x[[3, 0]])
