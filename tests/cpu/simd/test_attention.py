import numpy as np
import pytest

import opgraph as og
from opgraph import ops

SPLIT = (0, 2, 1, 3)


@pytest.mark.parametrize("seed", range(12))
def test_attention_reads_its_heads_in_place(new_case, isa, seed):
    case = new_case(seed)
    items, groups, depth, width = case.pick(1, 2), case.pick(1, 3), case.pick(3, 16, 35), case.pick(5, 32, 70)
    heads, queries, keys = groups * case.pick(1, 2), (1, 2, 7, 50)[seed % 4], case.pick(1, 9, 64, 83)
    shapes = [(queries, heads, depth), (keys, groups, depth), (keys, groups, width)]
    factors = [ops.transpose(case.input(items, *shape), SPLIT) for shape in shapes]
    mask = case.input(*[case.pick(1, size) for size in (items, heads, queries, keys)]) if seed % 5 else None
    keep = case.feed(case.rng.random([case.pick(1, size) for size in (heads, queries, keys)]) < 0.7)
    y = ops.attention(*factors, mask, case.pick(None, keep), causal=seed % 3 == 0, scale=case.pick(None, -0.3))
    assert case.check(ops.transpose(y, (2, 0, 1, 3)), error=2e-6) == ["simd attention"]


@pytest.mark.parametrize("queries", [1, 30])
@pytest.mark.parametrize("causal", [False, True])
def test_attention_spreads_nan_and_infinity_as_the_reference_does(case, isa, queries, causal):
    specials = [(operand, value) for operand in range(4) for value in (np.nan, np.inf, -np.inf)]
    shapes = [(queries, 5), (41, 5), (41, 5), (queries, 41)]
    arrays = [case.rng.normal(size=(1, len(specials) + 2, *shape)).astype("float32") for shape in shapes]
    for head, (operand, value) in enumerate(specials):
        arrays[operand][0, head, -2 % shapes[operand][0], 0] = value
    arrays[3][0, -2:, 0] = [[-np.inf], [np.finfo("float32").min]]
    case.check(ops.attention(*map(case.feed, arrays), causal=causal))


@pytest.mark.parametrize("filler", [-np.inf, -1e4, -80.0, -1.0])
def test_attention_skips_only_the_keys_that_have_no_weight(case, isa, filler):
    query, key, value = (case.rng.normal(size=(1, 3, 150, 4)).astype("float32") for _ in range(3))
    key[0, 0, -1], value[0, 1, -1], value[0, 2, -1] = np.nan, np.inf, 1e35
    keep = np.tri(150, k=-1 if filler > -np.inf else 0, dtype=bool)
    y = ops.attention(*map(case.feed, (query, key, value, np.where(keep, 0, filler).astype("float32"), keep)))
    (got,), (want,) = (case.run([y], device=device)[0] for device in ("cpu", "reference"))
    np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5)


def test_attention_stores_no_square_of_scores():
    graph = og.Graph()
    x = graph.input("x", (1, 1, 2048, 4))
    session = og.Session(graph, outputs=[ops.attention(x, x, x)], threads=1)
    session.run({"x": np.ones(x.shape, "float32")})
    assert int(session.explain().split("arena of ")[1].split()[0].replace(",", "")) < 2048 * 2048 // 8


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_attention_takes_changing_lengths_down_to_none(dtype):
    graph = og.Graph()
    x, memory = (graph.input(name, (2, name.upper(), 3, 8), dtype) for name in "qk")
    query, key = ops.transpose(x, SPLIT), ops.transpose(memory, SPLIT)
    y = ops.transpose(ops.attention(query, key, key), SPLIT)
    sessions = [og.Session(graph, outputs=[y], device=device) for device in ("cpu", "reference")]
    for lengths in (5, 6), (9, 4), (60, 33), (1, 7), (3, 0), (0, 3), (4, 4):
        arrays = [np.random.default_rng(n).normal(size=(2, n, 3, 8)).astype(dtype) for n in lengths]
        got, want = (session.run(dict(zip("qk", arrays, strict=True)))[0] for session in sessions)
        np.testing.assert_allclose(got, want, rtol=0, atol=20 * np.finfo(dtype).eps, strict=True)
