"""Measure this machine's peak of float32 multiply-adds, and give the speed of each case as a share of it.

The peak and the case take turns, as the clock drifts on a shared host, and the median run is set against the best peak.
The peak is that of the instruction set that opgraph uses, which ONEDNN_MAX_CPU_ISA caps. It needs a C++ compiler.
Convolutions count as if computed directly, so Winograd's method may take a case past 100%.
"""

import argparse
import ctypes
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from profile_steps import multiply_adds, open_case

from opgraph.kernels.cpu.simd.instruction_sets import instruction_set

FLAGS = {"avx512": ["-mavx512f"], "avx2": ["-mavx2", "-mfma"], "baseline": []}
TURNS = 10**7  # about 20 ms


def compiled_loop() -> Callable[[int], int]:
    """Return the function that runs so many turns of peak.cpp, without the GIL, and counts their operations."""
    isa = instruction_set()
    flags = ["-O2", "-ffp-contract=fast", "-shared", "-fPIC", f"-DLANES={isa.lanes}", *FLAGS[isa.name]]
    with tempfile.TemporaryDirectory() as folder:
        compiler, library = shlex.split(os.environ.get("CXX", "c++")), f"{folder}/peak.so"
        subprocess.run([*compiler, *flags, Path(__file__).with_suffix(".cpp"), "-o", library], check=True)
        loop = ctypes.CDLL(library).multiply_add
    loop.restype = ctypes.c_long
    return lambda turns: loop(ctypes.c_long(turns), ctypes.c_float(0.5), ctypes.byref(ctypes.c_float()))


def peak(loop: Callable[[int], int], pool: ThreadPoolExecutor, threads: int) -> float:
    start = time.perf_counter()
    operations = sum(pool.map(loop, [TURNS] * threads))
    return operations / (time.perf_counter() - start)


def report(folder: Path, loop: Callable[[int], int], args: argparse.Namespace) -> None:
    session, feeds = open_case(folder, args.batch, args.threads)
    tasks = {timing.task for timing in session.profile(feeds) if timing.task}
    operations = 2 * sum(map(multiply_adds, tasks))
    peaks, times = [], []
    with ThreadPoolExecutor(args.threads) as pool:
        for _ in range(args.rounds):
            peaks.append(peak(loop, pool, args.threads))
            session.run(feeds)
            start = time.perf_counter()
            session.run(feeds)
            times.append(time.perf_counter() - start)
    limit, seconds = max(peaks), statistics.median(times)
    print(
        f"{folder.name:24}{1e3 * seconds:9.3f} ms {1e-9 * operations / seconds:5.0f} GFLOP/s, "
        f"{operations / seconds / limit:4.0%} of {1e-9 * limit:.0f} with {instruction_set().name}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help="folders with the graph, case.json and data.npz")
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    loop = compiled_loop()
    for folder in args.cases:
        report(folder, loop, args)


if __name__ == "__main__":
    main()
