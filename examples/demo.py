"""Imports a frozen TensorFlow CNN, runs it without TensorFlow, and compares with what TensorFlow gave."""

from pathlib import Path

import numpy as np
from drawn_shapes import NAMES

import opgraph as og

here = Path(__file__).parent
recorded = np.load(here / "shapes_cnn.npz")

graph = og.load(here / "shapes_cnn.pb")
print("inputs: ", graph.inputs)
print("outputs:", graph.outputs)

session = og.Session(graph)
(probabilities,) = session.run({"image": recorded["image"]})
print(f"\n{session.explain()}\n")

for number, row in enumerate(probabilities):
    print(f"picture {number}: {NAMES[row.argmax()]} ({row.max():.1%})")
np.testing.assert_allclose(probabilities, recorded["probabilities"], atol=1e-5)
print(f"largest difference from TensorFlow: {np.abs(probabilities - recorded['probabilities']).max():.1e}")
