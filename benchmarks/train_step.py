#!/usr/bin/env python3
"""Time a training step of each network, and measure its peak memory, beside PyTorch eager in one run.

Both engines start from the same weights and take the same steps on the same batches. Each lives in its own
process and they take turns, so a drift in the machine's speed hits both alike. The time is the median step of an
engine's best round. A ratio below 1 means that opgraph is ahead. The peer needs `pip install torch`.
"""

import argparse
import importlib
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np
from trained import exported, resnet

NETWORKS = {
    "resnet18": (resnet, "ResNet-18, {size} x {size}", ["opgraph", "torch", "torch-channels-last"]),
    "minilm": (exported, "MiniLM, lengths from 16 to 128", ["opgraph", "torch"]),
    "lstm": (exported, "Two LSTM layers of 256, 100 steps", ["opgraph", "torch"]),
}


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def start(name, args):
    """Return the engine, and the memory that importing its library took."""
    network = NETWORKS[args.network[0]][0]
    library = importlib.import_module(name.partition("-")[0])
    imported = peak_megabytes()
    return (network.Opgraph if name == "opgraph" else network.Torch)(library, args), imported


def seconds(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def work(args):
    """Report the first losses, and then time a round for each line on standard input."""
    engine, imported = start(args.worker, args)
    print(json.dumps({"losses": [engine.step() for _ in range(2)], "imported": imported}), flush=True)
    for _ in sys.stdin:
        median = statistics.median(seconds(engine.step) for _ in range(args.steps)) / engine.batches
        print(json.dumps({"seconds": median, "peak": peak_megabytes()}), flush=True)


def answer(name, process):
    line = process.stdout.readline()
    if not line:
        sys.exit(f"{name} stopped; its error is above")
    return json.loads(line)


def worker(name, network, args):
    return [sys.executable, __file__, *sys.argv[1:], "--network", network, "--folder", args.folder, "--worker", name]


def compare(network, args):
    (_, title, engines), processes, reports = NETWORKS[network], {}, {}
    for name in engines:
        command = worker(name, network, args)
        processes[name] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        reports[name] = answer(name, processes[name]) | {"seconds": float("inf")}
        if not np.allclose(reports[name]["losses"], reports["opgraph"]["losses"], rtol=1e-2):
            sys.exit(f"the engines train differently: {reports}")
    for _ in range(args.rounds):
        for name, process in processes.items():
            print(file=process.stdin, flush=True)
            latest = answer(name, process)
            reports[name] |= latest | {"seconds": min(latest["seconds"], reports[name]["seconds"])}
    for process in processes.values():
        process.communicate()

    rows = {name: [1000 * r["seconds"], r["peak"], r["peak"] - r["imported"]] for name, r in reports.items()}
    print(f"{title.format(size=args.size)}, batch {args.batch}, {args.threads} threads")
    print(f"{'':32}{'ms a step':>12}{'peak MB':>12}{'past import':>14}")
    for name, row in rows.items():
        print(f"{name:32}{row[0]:12.1f}{row[1]:12.0f}{row[2]:14.0f}")
    for name in list(rows)[1:]:
        ratios = np.divide(rows["opgraph"], rows[name])
        print(f"{'opgraph / ' + name:32}{ratios[0]:12.2f}{ratios[1]:12.2f}{ratios[2]:14.2f}")


def profile(args):
    engine, _ = start("opgraph", args)
    engine.step()
    for timings in zip(*(engine.session.profile(engine.feeds) for _ in range(args.rounds)), strict=True):
        step, fastest = timings[0], min(timing.seconds for timing in timings)
        op, shape = (step.task.op, list(step.task.outputs[0].shape)) if step.task else ("", "")
        print(f"{1000 * fastest:8.3f} ms  {op:22}{shape!s:22}{step.kernel:44}{step.name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--network", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--size", type=int, default=112)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=3, help="in each round")
    parser.add_argument("--profile", action="store_true", help="print the time of each of opgraph's kernels instead")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    parser.add_argument("--folder", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.worker:
        {"export": exported.export, "profile": profile}.get(args.worker, work)(args)
        return
    with tempfile.TemporaryDirectory() as args.folder:
        for network in args.network:
            if NETWORKS[network][0] is exported:
                subprocess.run(worker("export", network, args), check=True)
            if args.profile:
                subprocess.run(worker("profile", network, args), check=True)
            else:
                compare(network, args)


if __name__ == "__main__":
    main()
