"""Show where a run on the CPU spends its time: by kernel, and with --steps for each step.

A step's figure is its best over the runs, which hides most of the noise of a shared machine.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

import numpy as np
from compare_speed import Feeds, model_file

import opgraph as og
from opgraph.kernels.tasks import Task

PRODUCTS = ("conv", "matmul", "integer_conv", "integer_matmul")


def multiply_adds(task: Task) -> int:
    """Count those that the task's convolutions, products and attention would take if computed directly."""
    count = 0
    for member in task.members:
        if member.op in PRODUCTS:
            x, w, result = member.input(0), member.input(1), member.outputs[0]
            inner_axis = -2 if member.attrs.get("transpose_a") else -1
            depth = w.size // w.shape[0] if member.op.endswith("conv") else x.shape[inner_axis]
            count += result.size * depth
        elif member.op == "attention":
            count += (member.input(0).size + member.outputs[0].size) * member.input(1).shape[-2]
    return count


def shapes(task: Task) -> str:
    weights = [member.input(1) for member in task.members if member.op in PRODUCTS]
    return " ".join("x".join(map(str, tensor.shape)) for tensor in [*task.operands[:1], *weights])


def open_case(folder: Path, batch: int, threads: int, precision: str = "float32") -> tuple[og.Session, Feeds]:
    case, data = json.loads((folder / "case.json").read_text()), np.load(folder / "data.npz")
    feeds = {name: data[f"in{i}"] for i, name in enumerate(case["inputs"])}
    if batch > 1:
        feeds = {name: np.repeat(value, batch, axis=0) for name, value in feeds.items()}
    graph = og.load(model_file(folder))
    return og.Session(graph, case["inputs"], case["outputs"], threads=threads, precision=precision), feeds


def profile(folder: Path, args: argparse.Namespace) -> None:
    session, feeds = open_case(folder, args.batch, args.threads, args.precision)
    session.run(feeds)
    runs, whole, end = [], [], time.perf_counter() + args.seconds
    while not runs or time.perf_counter() < end:
        runs.append(session.profile(feeds))
        start = time.perf_counter()
        session.run(feeds)
        whole.append(time.perf_counter() - start)
    seconds: Counter[str] = Counter()
    for timings in zip(*runs, strict=True):
        best, kernel, task = min(timing.seconds for timing in timings), timings[0].kernel, timings[0].task
        seconds[kernel] += best
        if args.steps and task:
            ops = "+".join(member.op for member in task.members)
            rate = 2e-9 * multiply_adds(task) / best
            print(f"{1e6 * best:8.1f} us {rate:5.0f} GFLOP/s  {kernel}  {shapes(task)}  {ops}")
    counts = Counter(timing.kernel for timing in runs[0])
    for kernel, total in seconds.most_common():
        print(f"{1e3 * total:8.3f} ms {counts[kernel]:4} x {kernel}")
    print(
        f"{1e3 * seconds.total():8.3f} ms in the steps of {folder.name}, and {1e3 * min(whole):.3f} ms in its best run"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help="folders with the graph, case.json and data.npz")
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--precision", choices=["float32", "bfloat16", "int8"], default="float32")
    parser.add_argument("--seconds", type=float, default=1.0, help="how long to run each case")
    parser.add_argument("--steps", action="store_true")
    args = parser.parse_args()
    for folder in args.cases:
        profile(folder, args)


if __name__ == "__main__":
    main()
