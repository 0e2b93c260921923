"""The cpu device as a neighbour: threads, forks, signals, memory and a missing build."""

import os
import shutil
import signal
import subprocess
import sys
import textwrap
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import opgraph as og
from cpu.single_op import random, run, session_for
from opgraph.system import affinity

TESTS = Path(__file__).parents[1]
CPUS = sorted(affinity())


def small_network(x):
    y = og.ops.conv(x, random(32, 16, 3, 3), pad=1)
    y = og.ops.max_pool(og.ops.relu(y), size=2)
    return og.ops.softmax(og.ops.reduce_mean(og.ops.deconv(y, random(32, 8, 2, 2), stride=2), axis=(2, 3)) / 100)


def in_new_process(code, **environment):
    """Return what the code prints. It can use this module's names."""
    program = f"import sys; sys.path.insert(0, {str(TESTS)!r})\nfrom cpu.test_process import *\n{textwrap.dedent(code)}"
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def thread_count():
    return len(list(Path("/proc/self/task").iterdir()))


def test_threads_share_one_session():
    pictures = [random(2, 16, 32, 32, seed=seed) for seed in range(4)]
    session, _ = session_for(small_network, pictures[:1], optimize=True, threads=2)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda x: session.run({"x0": x})[0], pictures * 10))
    alone = [session.run({"x0": x})[0] for x in pictures]
    assert not np.array_equal(alone[0], alone[1])
    assert np.array_equal(together, alone * 10)


@pytest.mark.parametrize("build", ["small_network", "og.ops.softmax"], ids=["with oneDNN", "without"])
def test_a_session_starts_the_threads_asked_for_and_a_forked_child_runs_it(build):
    printed = in_new_process(
        f"""
        before = thread_count()
        for threads in (1, 4):
            session, feeds = session_for({build}, [random(2, 16, 64, 64)], threads=threads)
            (expected,) = session.run(feeds)
            print(thread_count() - before)
        if (child := os.fork()) == 0:
            signal.alarm(60)
            right = np.array_equal(session.run(feeds)[0], expected)
            sys.exit(0 if right and thread_count() == 4 else 1)
        print(os.waitpid(child, 0)[1], np.array_equal(session.run(feeds)[0], expected))
        """
    )
    assert printed.split() == ["0", "3", "0", "True"]


def test_each_part_of_a_step_runs_once_however_the_threads_are_scheduled():
    def many_steps(x):
        for _ in range(50):
            x = og.ops.transpose(x + 1)
        return x

    def matches(threads):
        session, feeds = session_for(many_steps, [x], threads=threads)
        return all(np.array_equal(session.run(feeds)[0], x + 50) for _ in range(10))

    x = np.round(random(300, 301) * 100)
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(matches, [2, 3, 7, 16, 2, 5]))


@pytest.mark.parametrize("setting", [{"OMP_THREAD_LIMIT": "1"}, {"OMP_DYNAMIC": "true", "OMP_MAX_ACTIVE_LEVELS": "0"}])
def test_openmp_settings_that_withhold_threads_change_no_result(setting):
    code = """
        def build(x, dy):
            return og.ops.conv_filter_grad(x, dy, size=3, pad=1)

        assert_like_reference(build, random(4, 64, 20, 20), random(4, 32, 20, 20), tolerance=1e-5)
        print("alike")
        """
    assert (
        in_new_process("from cpu.single_op import assert_like_reference\n" + textwrap.dedent(code), **setting)
        == "alike\n"
    )


def test_a_signal_stops_a_run_between_native_steps():
    def products_then_a_failure(x, index):
        for _ in range(300):
            x = og.ops.matmul(x, x)
        return og.ops.gather(x, index)

    session, feeds = session_for(products_then_a_failure, [np.zeros((2048, 2048), "float32"), np.array(-1)], threads=1)
    session.explain()
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
        with pytest.raises(KeyboardInterrupt) as raised:
            session.run(feeds)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    assert raised.traceback[-1].path.name == "executable.py"
    assert raised.value.__context__ is None


def test_a_warm_run_allocates_only_its_results():
    session, feeds = session_for(small_network, [random(2, 16, 64, 64)], optimize=True)
    session.run(feeds)
    tracemalloc.start()
    for _ in range(20):
        session.run(feeds)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000


def test_native_and_numpy_steps_alternate():
    x = random(40, 40)

    def build(x):
        wide = og.ops.cast(og.ops.matmul(x, x), dtype="float64")
        return og.ops.transpose(og.ops.matmul(og.ops.transpose(wide), wide))

    square = x.astype("float64") @ x
    np.testing.assert_allclose(run(build, x, strict=False)[0], square.T @ square, atol=1e-2)


def test_strided_and_misaligned_feeds():
    x = random(6, 10)
    misaligned = np.frombuffer(b"\0" + x.tobytes(), "float32", offset=1).reshape(x.shape)
    for feed in (x[::-1, ::2], x.T, np.broadcast_to(x[0], x.shape), misaligned):
        assert np.array_equal(run(lambda x: og.ops.reduce_max(x, axis=0), feed)[0], feed.max(axis=0))


def test_memory_that_cannot_be_had_is_an_error():
    def build(x):
        return og.ops.reduce_sum(og.ops.broadcast_to(x, shape=(1 << 28, 1 << 28)))

    with pytest.raises(og.Error, match="out of memory"):
        run(build, random(1), limits=og.Limits(tensor_bytes=1 << 62))


@pytest.mark.parametrize(("options", "words"), [({"precision": "float16"}, "cuda"), ({"threads": 10**6}, "at most")])
def test_options_that_the_device_refuses(options, words):
    with pytest.raises(og.Error, match=words):
        run(og.ops.relu, random(3), **options)


def test_without_the_extension_sessions_run_on_the_reference_after_one_warning():
    printed = in_new_process(
        """
        sys.modules["opgraph._native"] = None
        with pytest.warns(UserWarning, match='device="reference".*pip install') as caught:
            session, feeds = session_for(og.ops.relu, [np.float32([-1])], strict=False)
            print(session.run(feeds)[0], og.ops.relu(np.float32([2])), session.explain().split()[0])
        print([Path(warning.filename).name for warning in caught])
        with pytest.raises(og.Error, match="pip install"):
            run(og.ops.relu, np.float32([-1]), strict=True)
        """
    )
    assert printed.replace(":", "").splitlines() == ["[0.] [2.] reference", "['single_op.py']"]


def test_a_cpu_without_bfloat16_warns_and_stays_in_float32():
    printed = in_new_process(
        """
        x = random(2, 16, 32, 32)
        with pytest.warns(UserWarning, match="stays in float32"):
            (asked,) = run(small_network, x, optimize=True, precision="bfloat16")
        print(np.array_equal(asked, run(small_network, x, optimize=True)[0]))
        """,
        ONEDNN_MAX_CPU_ISA="AVX2",
    )
    assert printed == "True\n"


@pytest.mark.parametrize("instructions", ["SSE41", "AVX2"])
def test_the_loops_on_older_instruction_sets(instructions):
    arguments = ["-q", "-p", "no:cacheprovider", str(TESTS / "cpu" / "test_loops.py")]
    assert " passed" in in_new_process(f"sys.exit(pytest.main({arguments}))", ONEDNN_MAX_CPU_ISA=instructions)


def on_both_teams(x):
    """A step on OpenMP, and then enough of the pool's that the plan uses both."""
    y = og.ops.conv_filter_grad(x, x, size=1)
    for _ in range(60):
        x = og.ops.transpose(x + 1)
    return og.ops.reduce_sum(x) + og.ops.reduce_sum(y)


def test_many_callers_share_the_threads():
    printed = in_new_process(
        """
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        before = thread_count()
        runs = [session_for(build, [random(2, 16, 64, 64)], threads=8) for build in (small_network, on_both_teams)]
        alone = [session.run(feeds)[0] for session, feeds in runs]
        import threading
        everyone = threading.Barrier(16)

        def call(_):
            everyone.wait()
            return all(np.array_equal(session.run(feeds)[0], y) for (session, feeds), y in zip(runs, alone))

        with ThreadPoolExecutor(16) as callers:
            print(all(callers.map(call, range(16))), thread_count() - before - 16)
        """
    )
    assert printed.split() == ["True", str(7 + 7 + 8)]  # the pool, the main thread's OpenMP team, and a shared team


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
@pytest.mark.parametrize(
    "setting", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}, {"GOMP_CPU_AFFINITY": " ".join(map(str, CPUS))}]
)
def test_openmp_places_bind_only_openmp_threads(setting):
    printed = in_new_process(
        """
        def tasks():
            return {int(task.name) for task in Path("/proc/self/task").iterdir()}

        def cpus_of_new_threads(build):
            before = tasks()
            run(build, random(2, 16, 64, 64), threads=2)
            return [sorted(os.sched_getaffinity(task)) for task in tasks() - before]

        assert cpus_of_new_threads(og.ops.softmax) == [CPUS]
        first, second = cpus_of_new_threads(small_network)
        assert first != second
        assert sorted(os.sched_getaffinity(0)) == CPUS
        print(session_for(og.ops.relu, [random(1)], threads=None)[0].explain().split()[1])
        """,
        **setting,
    )
    assert printed.split() == [session_for(og.ops.relu, [random(1)], threads=None)[0].explain().split()[1]]


def test_another_libdnnl_on_the_path_or_in_the_process_is_not_used(tmp_path):
    shutil.copy(np.random.mtrand.__file__, tmp_path / "libdnnl.so.3")
    code = """
        import ctypes
        ctypes.CDLL("libdnnl.so.3")
        print(run(small_network, random(2, 16, 32, 32))[0].shape)
        """
    assert in_new_process(code, LD_LIBRARY_PATH=str(tmp_path)) == "(2, 8)\n"
