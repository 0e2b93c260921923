"""Replays the graphs that tools/compare_control_flow.py makes, against the results that TensorFlow gave."""

from pathlib import Path

import numpy as np

import opgraph as og

RECORDED = Path(__file__).with_name("tensorflow_import") / "control_flow.zip"
FEEDS = [
    {"x": np.sin(np.arange(rows * 3, dtype="float32") + n).reshape(rows, 3), "n": np.int32(n), "p": np.bool_(p)}
    for rows, n, p in [(2, 3, True), (2, 0, False), (3, 0, True), (3, 5, False), (2, 2, True)]
]


def replay(path, results, **options):
    """A run for which there are no results must be refused."""
    graph = og.load(path)
    names = sorted({key.partition("/")[2] for key in results})
    session = og.Session(graph, [name for name in FEEDS[0] if name in graph], names, **options)
    for run, feeds in enumerate(FEEDS):
        is_refused = f"{run}/{names[0]}" not in results
        try:
            arrays = session.run({name: array for name, array in feeds.items() if name in graph})
        except og.Error:
            if is_refused:
                continue
            raise
        assert not is_refused, f"TensorFlow refuses run {run}"
        for name, array in zip(names, arrays, strict=True):
            np.testing.assert_allclose(array, results[f"{run}/{name}"], rtol=1e-5, atol=1e-5, strict=True)
