"""The results recorded from other frameworks, as the project's tools read them."""

import json
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
PITFALLS = sorted(path.parent for path in (ROOT / "tests" / "pitfalls").rglob("case.json"))


def _vectors(folder):
    with np.load(folder / "arrays.npz") as arrays:
        for number, case in enumerate(map(json.loads, (folder / "cases.jsonl").read_text().splitlines())):
            yield case, {kind: [arrays[f"{number}.{kind}{i}"] for i in range(n)] for kind, n in case["arrays"].items()}


VECTORS = list(_vectors(ROOT / "tests" / "vectors"))
