"""Graph replay, arrays that are on the GPU already, streams, threads and memory."""

from concurrent.futures import ThreadPoolExecutor

import cupy
import numpy as np
import pytest

import opgraph as og
from cuda_support.comparing import assert_close, normal, session_of
from opgraph import ops
from opgraph.kernels.cuda import formulas, memory, stages

W = normal(8, 8, 3, 3) / 8


def network(x):
    y = ops.max_pool(ops.relu(ops.conv(ops.tanh(ops.conv(x, W, pad=1)), W, pad=1)), size=2)
    return ops.softmax(ops.reduce_mean(y, (2, 3))), y


def sessions(build=network, **options):
    graph = og.Graph()
    outputs = build(graph.input("x", ("N", 8, 8, 8), "float32"))
    return [og.Session(graph, outputs=outputs, device=device, **options) for device in ("cuda", "reference")]


def check(session, reference, x):
    expected = reference.run({"x": cupy.asnumpy(x)})
    for got, want in zip(session.run({"x": x}), expected, strict=True):
        assert isinstance(got, type(x))
        assert_close(cupy.asnumpy(got), want)


def test_a_plan_is_captured_once_and_replayed_on_new_inputs(monkeypatch):
    captured, capture = [], stages.capture
    monkeypatch.setattr(stages, "capture", lambda works: captured.append(works) or capture(works))
    session, reference = sessions()
    for seed in range(5):
        check(session, reference, normal(2, 8, 8, 8, seed=seed))
    assert len(captured) == 1


def test_replay_survives_a_growing_arena():
    session, reference = sessions()
    for seed, batch in enumerate([1, 1, 1, 300, 300, 1, 1, 300]):
        check(session, reference, normal(batch, 8, 8, 8, seed=seed))
        cupy.get_default_memory_pool().free_all_blocks()


def test_results_outlive_later_runs():
    session, reference = sessions()
    inputs = [normal(2, 8, 8, 8, seed=seed) for seed in range(4)]
    kept = [session.run({"x": cupy.asarray(x)})[1] for x in inputs]
    for x, got in zip(inputs, kept, strict=True):
        assert_close(got.get(), reference.run({"x": x})[1])


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[:2],
        lambda x: x[::-2],
        lambda x: x[:2].transpose(0, 3, 2, 1),
        lambda x: x.ravel()[1:1025].reshape(2, 8, 8, 8),
        lambda x: cupy.broadcast_to(x[0], (2, 8, 8, 8)),
        lambda x: x[:0],
    ],
)
def test_cupy_feeds_may_be_any_view_and_stay_unchanged(view):
    session, reference = sessions()
    whole = cupy.asarray(normal(4, 8, 8, 8))
    for _ in range(3):
        check(session, reference, view(whole))
    np.testing.assert_array_equal(whole.get(), normal(4, 8, 8, 8))


def test_a_dlpack_tensor_goes_in_without_a_copy():
    x = cupy.asarray(normal(2, 8, 8, 8))

    class Foreign:
        __dlpack__, __dlpack_device__ = x.__dlpack__, x.__dlpack_device__

    session, reference = sessions()
    assert memory.upload(Foreign()).data.ptr == x.data.ptr
    assert_close(session.run({"x": Foreign()})[1].get(), reference.run({"x": x.get()})[1])


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_ops_on_cupy_arrays_run_at_once(dtype):
    x, w = normal(2, 8, 8, 8, dtype=dtype), W.astype(dtype)
    with og.eager(device="reference"):
        want = ops.conv(x[:, :, ::2], w, stride=2)
    for cudnn in (True, False):
        with og.eager(cudnn=cudnn):
            got = ops.conv(cupy.asarray(x)[:, :, ::2], w, stride=2)
        assert_close(got.get(), want)


def test_threads_on_their_own_streams_share_a_session():
    session, reference = sessions()

    def work(seed):
        with cupy.cuda.Stream(non_blocking=True):
            for turn in range(20):
                check(session, reference, cupy.asarray(normal(1 + turn % 3, 8, 8, 8, seed=seed * 100 + turn)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_a_fault_in_a_replayed_graph_spoils_no_later_run():
    x, good = normal(2, 8, 8, 8), np.array([1, 0])
    session, feeds = session_of(lambda x, indexes: ops.gather(network(x)[1], indexes), x, good)
    want = [session.run(feeds) for _ in range(3)][-1]
    with pytest.raises(og.Error, match="outside an axis of size 2"):
        session.run({"x0": x, "x1": good + 1})
    np.testing.assert_array_equal(session.run(feeds), want)


def test_a_host_step_runs_between_graphs_unless_strict(monkeypatch):
    monkeypatch.delitem(formulas.FORMULAS, "tanh")
    session, reference = sessions()
    for seed in range(3):
        check(session, reference, normal(2, 8, 8, 8, seed=seed))
    assert "[numpy: tanh has no CUDA formula]" in session.explain()
    with pytest.raises(og.Error, match="strict=True"):
        sessions(strict=True)[0].explain()


def test_hundreds_of_parameters_stay_on_the_gpu():
    graph = og.Graph()
    parameters = [graph.parameter(f"p{size}", normal(size)) for size in [*range(1, 300), 3_000_001]]
    session = og.Session(graph, outputs=[], updates={p: p * 2 for p in parameters}, device="cuda")
    for _ in range(4):
        session.run()
    for parameter in parameters:
        assert isinstance(session.state.stored(parameter), cupy.ndarray)
        np.testing.assert_array_equal(session.state[parameter], normal(*parameter.shape) * 16)


def test_a_profile_times_every_step():
    session, _ = sessions()
    timings = session.profile({"x": normal(2, 8, 8, 8)})
    assert len(timings) == session.explain().count("]\n") + 1
    assert all(timing.seconds > 0 for timing in timings)


def test_running_out_of_memory_says_what_to_do():
    session, reference = sessions()
    pool = cupy.get_default_memory_pool()
    pool.free_all_blocks()
    pool.set_limit(pool.total_bytes() + (8 << 20))
    try:
        with pytest.raises(og.Error, match=r"out of memory.*smaller batch"):
            session.run({"x": np.ones((20_000, 8, 8, 8), "float32")})
    finally:
        pool.set_limit(0)
    check(session, reference, normal(2, 8, 8, 8))


def test_a_tensor_of_more_than_two_billion_elements():
    x = cupy.zeros((1 << 31) + 8, "int8")
    x[-1] = -5
    y = ops.abs(x)
    assert (int(y[-1]), int(ops.reduce_max(y)), int(ops.reduce_min(x))) == (5, 5, -5)
