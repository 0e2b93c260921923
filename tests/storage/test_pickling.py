import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import every_feature
import opgraph as og

EXAMPLES = Path(__file__).parents[2] / "examples"


def through_pickle(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize("copied", [through_pickle, copy.deepcopy])
def test_a_session_that_has_run(copied, device):
    session = og.Session(every_feature.build(), device=device)
    session.run(every_feature.FEEDS)
    every_feature.assert_computes_everything(copied(session))


def test_a_deep_graph_with_its_values():
    graph = og.Graph()
    y = x = graph.input("x", (1,))
    for _ in range(sys.getrecursionlimit() + 1):
        y = -y
    graph, x, y = through_pickle((graph, x, y))
    assert x.graph is graph
    assert og.Session(graph, [x], [y], device="reference").run({x: [2]})[0] == 2 * (-1) ** (len(graph.nodes) - 1)


def test_inputs_outputs_and_options_are_kept():
    options = {"threads": 1, "optimize": False, "limits": og.Limits(loop_steps=1)}
    session = through_pickle(og.Session(every_feature.build(), ["mystery", "x"], ["after_mystery", "grown"], **options))
    assert [value.name for value in (*session.inputs, *session.outputs)] == [
        "mystery:0",
        "x:0",
        "after_mystery:0",
        "grown:0",
    ]
    with pytest.raises(og.Error, match="limit of 1 loop steps"):
        session.run({"mystery": every_feature.X, "x": every_feature.X})


def test_training_goes_on_and_a_shared_state_stays_shared():
    graph = og.Graph()
    w = graph.parameter("w", np.zeros(2, "float32"))
    train = og.Session(graph, outputs=[w], updates={w: w + 1})
    evaluate = og.Session(graph, outputs=[w * 10], state=train.state)
    train.run()
    new_train, new_evaluate = through_pickle((train, evaluate))
    new_train.run()
    assert (new_evaluate.run()[0].tolist(), evaluate.run()[0].tolist()) == ([20, 20], [10, 10])


def test_the_dask_example_scores_a_folder(tmp_path):
    images = np.load(EXAMPLES / "shapes_cnn.npz")["image"]
    for number, image in enumerate(images):
        Image.fromarray((image[..., 0].clip(0, 1) * 255).astype("uint8")).save(tmp_path / f"shape {number}.PNG")
    (tmp_path / "broken.png").write_bytes(b"no picture")
    (tmp_path / "notes.txt").write_text("a stray file")
    command = [sys.executable, EXAMPLES / "score_with_dask.py", tmp_path]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=200, check=False)
    assert finished.returncode == 0, finished.stderr
    broken, *scored = finished.stdout.splitlines()
    assert broken.startswith("broken.png: cannot be read")
    names = ["disc", "frame", "cross"] * 2
    assert [line.partition(" (")[0] for line in scored] == [f"shape {n}.PNG: {name}" for n, name in enumerate(names)]
