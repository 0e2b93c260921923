"""Arrays that are on the GPU already, streams, threads and memory."""

from concurrent.futures import ThreadPoolExecutor

import cupy
import numpy as np
import pytest

import opgraph as og
from cuda_support.comparing import assert_close, normal
from cuda_support.small_network import W, check, sessions
from opgraph import ops
from opgraph.kernels.cuda.runtime import memory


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
