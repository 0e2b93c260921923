"""Time ONNX Runtime on the file that opgraph exports, beside the one that tf2onnx writes from the same frozen graph.

The two take turns in one process. Each figure is the median run of its best round, and a file whose output differs
from TensorFlow's recorded one stops the benchmark. Needs `pip install tensorflow-cpu onnxruntime tf2onnx`.
"""

import argparse
import json
import statistics
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from compare_speed import onnx_twin

import opgraph as og


def compare(folder: Path, scratch: Path, args: argparse.Namespace) -> dict[str, float]:
    """Return the seconds that a run of each file takes."""
    case, data = json.loads((folder / "case.json").read_text()), np.load(folder / "data.npz")
    feeds = {name: data[f"in{place}"] for place, name in enumerate(case["inputs"])}
    paths = {"opgraph": scratch / "model.onnx", "tf2onnx": onnx_twin(folder, case)}
    og.export(og.load(folder / "graph.pb"), paths["opgraph"], inputs=case["inputs"], outputs=case["outputs"])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = args.threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or one would slow the other's turn
    runs = {
        name: partial(onnxruntime.InferenceSession(path, options).run, case["outputs"], feeds)
        for name, path in paths.items()
    }
    for run in runs.values():
        for place, got in enumerate(run()):
            np.testing.assert_allclose(got, data[f"out{place}"], rtol=case["rtol"], atol=case["atol"])
    rounds = [
        {name: statistics.median(timeit.repeat(run, number=1, repeat=args.runs)) for name, run in runs.items()}
        for _ in range(args.rounds)
    ]
    return {name: min(times[name] for times in rounds) for name in runs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help="folders with graph.pb, case.json and data.npz")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--runs", type=int, default=11, help="in each round")
    args = parser.parse_args()
    for folder in args.cases:
        with tempfile.TemporaryDirectory() as scratch:
            ours, theirs = compare(folder, Path(scratch), args).values()
        print(
            f"{folder.name:20}opgraph {1e3 * ours:8.3f} ms   tf2onnx {1e3 * theirs:8.3f} ms   ratio {ours / theirs:.3f}"
        )


if __name__ == "__main__":
    main()
