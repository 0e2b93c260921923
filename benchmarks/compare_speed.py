"""Time opgraph beside its peers on cases (graph.pb or graph.onnx), side by side in one run.

Each engine lives in its own process, and the engines take turns, so a drift in the machine's
speed hits all alike. An engine's figure is the median run of its best round. An engine whose
output differs from the recorded one is not timed.
With `--vary 0:1:4 1:8:128`, each run gets other sizes on those axes, the same for every engine, and the
figure is the mean of all runs after the first 30. With `--precision int8` the peers stay in float32.
Peers: `pip install tensorflow-cpu openvino onnxruntime tf2onnx opencv-python-headless`, then
`pip uninstall openvino-telemetry`. The last line is the geometric mean of opgraph's time over
the fastest peer's: below 1 is ahead.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

STARTED = time.perf_counter()
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

VARIED_RUNS = 30  # of the warm-up, and of each round

Case = dict[str, Any]
Feeds = dict[str, np.ndarray]
Run = Callable[[Feeds], Sequence[np.ndarray]]


def model_file(folder: Path) -> Path:
    return next(folder.glob("graph.*"))


def opgraph(folder: Path, case: Case, feeds: Feeds, args: argparse.Namespace) -> Run:
    import opgraph as og

    session = og.Session(
        og.load(model_file(folder)),
        inputs=case["inputs"],
        outputs=case["outputs"],
        threads=args.threads,
        precision=args.precision,
    )
    return session.run


def tensorflow(folder: Path, case: Case, feeds: Feeds, args: argparse.Namespace) -> Run:
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.GraphDef.FromString((folder / "graph.pb").read_bytes()), name="")
    config = tf.ConfigProto(intra_op_parallelism_threads=args.threads, inter_op_parallelism_threads=1)
    call = tf.Session(graph=graph, config=config).make_callable(case["outputs"], list(feeds))
    return lambda feeds: call(*feeds.values())


def openvino(folder: Path, case: Case, feeds: Feeds, args: argparse.Namespace) -> Run:
    import openvino as ov

    core = ov.Core()
    model = core.read_model(model_file(folder))
    if not args.vary:
        model.reshape({name: list(value.shape) for name, value in feeds.items()})
    precision = "bf16" if args.precision == "bfloat16" else "f32"
    config = {"INFERENCE_PRECISION_HINT": precision, "INFERENCE_NUM_THREADS": args.threads}
    request = core.compile_model(model, "CPU", config).create_infer_request()

    def run(feeds: Feeds) -> Sequence[np.ndarray]:
        results = request.infer(feeds, share_inputs=True)
        return [results[name] for name in case["outputs"]]

    return run


def onnxruntime(folder: Path, case: Case, feeds: Feeds, args: argparse.Namespace) -> Run:
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads = args.threads
    session = ort.InferenceSession(onnx_twin(folder, case), options)
    return lambda feeds: session.run(case["outputs"], feeds)


def opencv(folder: Path, case: Case, feeds: Feeds, args: argparse.Namespace) -> Run:
    import cv2

    cv2.setNumThreads(args.threads)
    net = cv2.dnn.readNetFromONNX(str(onnx_twin(folder, case)))

    def run(feeds: Feeds) -> Sequence[np.ndarray]:
        for name, value in feeds.items():
            net.setInput(value, name)
        return net.forward(case["outputs"])

    return run


ENGINES = {f.__name__: f for f in (opgraph, tensorflow, openvino, onnxruntime, opencv)}


def onnx_twin(folder: Path, case: Case) -> Path:
    """Convert the graph once with tf2onnx, for the peers that read ONNX."""
    if model_file(folder).suffix == ".onnx":
        return model_file(folder)
    path = Path(tempfile.gettempdir(), f"{folder.name}-{(folder / 'graph.pb').stat().st_size}.onnx")
    if not path.exists():
        command = [sys.executable, "-m", "tf2onnx.convert", "--graphdef", folder / "graph.pb"]
        names = ["--inputs", ",".join(case["inputs"]), "--outputs", ",".join(case["outputs"])]
        subprocess.run([*command, *names, "--output", path], check=False, capture_output=True)
    return path


def work(args: argparse.Namespace) -> None:
    """Serve one engine: report its start-up, then one round of timings per line of input."""
    folder = args.cases[0]
    case = json.loads((folder / "case.json").read_text())
    data = np.load(folder / "data.npz")
    feeds = {name: data[f"in{i}"] for i, name in enumerate(case["inputs"])}
    if args.batch > 1:
        feeds = {name: np.repeat(value, args.batch, axis=0) for name, value in feeds.items()}
    run = ENGINES[args.worker](folder, case, feeds, args)
    results = run(feeds)
    start = time.perf_counter() - STARTED
    for i, got in enumerate(results):
        want = data[f"out{i}"]
        want = np.repeat(want, args.batch, axis=0) if args.batch > 1 else want
        if args.precision == "int8":  # Single elements can be far off, so the bound is on the whole.
            assert np.vdot(got, want) >= 0.99 * np.linalg.norm(got) * np.linalg.norm(want), "the cosine is below 0.99"
            continue
        atol = case["atol"] if args.precision == "float32" else 0.1 * np.abs(want).max()
        np.testing.assert_allclose(got, want, rtol=case["rtol"], atol=atol)
    random = np.random.default_rng(0)
    for _ in range(VARIED_RUNS if args.vary else 0):
        run(resized(feeds, args.vary, random))
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    print(json.dumps({"start": start, "mb": int(peak) / 1024}), flush=True)
    for _ in sys.stdin:
        if args.vary:
            varied = (resized(feeds, args.vary, random) for _ in range(VARIED_RUNS))
            print(statistics.mean(timed(run, each) for each in varied), flush=True)
            continue
        run(feeds)
        times, end = [], time.perf_counter() + 0.4
        while len(times) < 2 or time.perf_counter() < end:
            times.append(timed(run, feeds))
        print(statistics.median(times), flush=True)


def timed(run: Run, feeds: Feeds) -> float:
    before = time.perf_counter()
    run(feeds)
    return time.perf_counter() - before


def resized(feeds: Feeds, vary: list[list[int]], random: np.random.Generator) -> Feeds:
    """Cut or repeat each feed along each varied axis that it has, to a drawn size."""
    for axis, low, high, *step in vary:
        places = np.arange(random.choice(range(low, high + 1, *step)))
        feeds = {name: x.take(places, axis, mode="wrap") if x.ndim > axis else x for name, x in feeds.items()}
    return feeds


def compare(folder: Path, args: argparse.Namespace) -> dict[str, float]:
    """Print each engine's figures on one case and return its seconds per run."""
    if {"onnxruntime", "opencv"} & set(args.engines):
        onnx_twin(folder, json.loads((folder / "case.json").read_text()))
    flags = [f"--{name}={getattr(args, name)}" for name in ("batch", "threads", "precision")]
    if args.vary:
        flags += ["--vary", *(":".join(map(str, sizes)) for sizes in args.vary)]
    figure = statistics.mean if args.vary else min
    workers, facts = {}, {}
    for name in args.engines:
        python = args.python if name == "opgraph" else sys.executable
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        worker = subprocess.Popen([python, __file__, folder, "--worker", name, *flags], text=True, **pipes)
        if line := worker.stdout.readline():
            workers[name], facts[name] = worker, json.loads(line)
        else:
            print(f"{folder.name:24}{name:13}failed, or gave a wrong result (see why: --worker {name})")
    rounds = {name: [] for name in workers}
    for _ in range(args.rounds):
        for name, worker in workers.items():
            time.sleep(0.1)  # lets the last engine's threads stop spinning
            print(file=worker.stdin, flush=True)
            rounds[name].append(float(worker.stdout.readline()))
    for name, worker in workers.items():
        worker.communicate()
        times, fact = rounds[name], facts[name]
        print(
            f"{folder.name:24}{name:13}{1e3 * figure(times):9.3f} ms"
            f"  (median round {1e3 * statistics.median(times):.3f})"
            f"  first result {fact['start']:.2f} s  peak {fact['mb']:.0f} MB",
            flush=True,
        )
    return {name: figure(times) for name, times in rounds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help="folders with the graph, case.json and data.npz")
    parser.add_argument("--engines", type=lambda s: s.split(","), default=list(ENGINES))
    parser.add_argument("--python", default=sys.executable, help="the interpreter that has opgraph")
    parser.add_argument("--batch", type=int, default=1)
    sizes = {"type": lambda text: list(map(int, text.split(":"))), "metavar": "AXIS:LOW:HIGH[:STEP]"}
    parser.add_argument("--vary", nargs="+", default=[], **sizes)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--precision", choices=["float32", "bfloat16", "int8"], default="float32")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--worker", choices=ENGINES, help="run one engine in this process")
    args = parser.parse_args()
    if args.worker:
        work(args)
        return
    ratios = []
    for folder in args.cases:
        times = compare(folder, args)
        ours = times.pop("opgraph", math.inf)
        if "opgraph" in args.engines and times:
            ratios.append(ours / min(times.values()))
            print(f"{folder.name:24}opgraph / fastest peer = {ratios[-1]:.2f}")
    if ratios:
        print(f"worst {max(ratios):.2f}, geometric mean {statistics.geometric_mean(ratios):.2f}")
    if math.inf in ratios:
        sys.exit("opgraph failed on a case")


if __name__ == "__main__":
    main()
