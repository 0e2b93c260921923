import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import opgraph as og

BOXES = np.float32([[[0, 0, 0.25, 0.25], [0.5, 0.25, 0.75, 0.875], [0.125, 0.125, 0.5, 0.5], [0, 0, 0, 0]]])
SCORES, CLASSES = np.float32([[0.25, 0.75, 0.5, 0]]), np.float32([[1, 3, 2, 1]])
TENSORFLOW = {
    "raw_detection_boxes": np.zeros((1, 9, 4), "float32"),
    "raw_detection_scores": np.zeros((1, 9, 3), "float32"),
    "detection_anchor_indices": CLASSES + 4,
    "detection_classes": CLASSES,
    "detection_boxes": BOXES,
    "detection_scores": SCORES,
    "num_detections": np.float32([3]),
}
PYTORCH = {
    "boxes": BOXES[0, :3][:, [1, 0, 3, 2]] * 32,
    "labels": CLASSES[0, :3].astype("int64"),
    "scores": SCORES[0, :3],
}


@pytest.fixture
def detector(tmp_path):
    """Saves m.opg, which gives these outputs for any picture, and a black photos/a.png."""

    def save(outputs, shape=(1, 32, 32, 3)):
        graph = og.Graph()
        zero = og.ops.reduce_sum(graph.input("x", shape)) * 0
        graph.outputs = [og.ops.add(og.ops.cast(zero, dtype=a.dtype), a, name=name) for name, a in outputs.items()]
        graph.save(tmp_path / "m.opg")
        (tmp_path / "photos").mkdir()
        Image.new("RGB", (160, 80)).save(tmp_path / "photos/a.png")

    return save


def rows(*columns):
    return [tuple(row[column] for column in columns) for row in csv.DictReader(Path("d.csv").read_text().splitlines())]


@pytest.mark.parametrize("outputs", [TENSORFLOW, {"y0": CLASSES, "y1": BOXES, "y2": SCORES}], ids=["named", "unnamed"])
@pytest.mark.parametrize(
    "labels",
    [
        "none\ncat\ndog\nowl\n",
        "item {\r\n name: '/m/1'\r\n id: 3\r\n display_name: \"owl\"\r\n}\r\n"
        "item { id: 1 name: 'cat' }\nitem{name:'dog' id:2}",
    ],
    ids=["lines", "map"],
)
def test_a_row_for_each_detection(opgraph, detector, outputs, labels):
    detector(outputs)
    Path("labels").write_text(labels)
    shown = opgraph("run m.opg photos --labels labels --save d.csv").stdout
    assert shown.splitlines()[0] == "a.png  owl 0.75  ymin=0.5 xmin=0.25 ymax=0.75 xmax=0.875"
    assert rows("rank", "class", "label", "score", "ymin", "xmax") == [
        ("1", "3", "owl", "0.75", "0.5", "0.875"),
        ("2", "2", "dog", "0.5", "0.125", "0.5"),
        ("3", "1", "cat", "0.25", "0", "0.25"),
    ]


@pytest.mark.parametrize(
    ("count", "options", "classes"), [(3, "--top 1", "3"), (3, "--min-score 0.5", "32"), (2, "", "31"), (0, "", "")]
)
def test_which_detections_are_kept(opgraph, detector, count, options, classes):
    detector(TENSORFLOW | {"num_detections": np.float32([count])})
    opgraph(f"run m.opg photos --save d.csv {options}")
    assert rows("class") == [(class_,) for class_ in classes]
    assert Path("d.csv").read_text().splitlines()[0].endswith("score,ymin,xmin,ymax,xmax")


@pytest.mark.parametrize(
    "outputs",
    [{"y0": BOXES * 0, "y1": SCORES * 0, "y2": CLASSES * 0}, {"box": BOXES[0, :0], "prob": SCORES[0, :0]}],
    ids=["padded", "empty"],
)
def test_nothing_found(opgraph, detector, outputs):
    detector(outputs)
    assert opgraph("run m.opg photos --top 3").stdout == "a.png  no detections\n"


@pytest.mark.parametrize(
    ("outputs", "shape", "options"),
    [(TENSORFLOW, (1, 32, 32, 3), ""), (PYTORCH, (1, 3, 32, 32), ""), (PYTORCH, (1, 32, 32, 3), "--box-order xyxy")],
)
def test_boxes_are_drawn_where_they_are(opgraph, detector, outputs, shape, options):
    detector(outputs, shape)
    opgraph(f"run m.opg photos --top 1 --draw marked {options}")
    drawn = np.asarray(Image.open("marked/a.png")).any(axis=2)
    assert drawn.shape == (80, 160)
    assert np.flatnonzero(drawn[50]).tolist() == [40, 140]
    assert np.flatnonzero(drawn[:, 135]).tolist() == [40, 60]


def test_a_classifier_of_four_classes_is_no_detector(opgraph, detector):
    detector({"y": np.float32([[0.125, 0.25, 0.5, 0.125]]), "class": np.int64([2]), "score": np.float32([0.5])})
    assert "y: class 2 0.5" in opgraph("run m.opg photos --top 1").stdout


@pytest.mark.parametrize(
    ("outputs", "options", "message"),
    [
        (TENSORFLOW, "--draw photos", "is an input"),
        (TENSORFLOW, "--labels labels", "has 3 lines, but detection_classes gives class 3"),
        ({"y": SCORES}, "--draw marked", "not boxes with scores"),
        ({"a": BOXES, "b": SCORES, "c": CLASSES, "d": CLASSES + 1}, "--top 1", "any of c, d may be the classes"),
    ],
)
def test_refusals(opgraph, detector, outputs, options, message):
    detector(outputs)
    Path("labels").write_text("cat\ndog\nowl\n")
    assert message in opgraph(f"run m.opg photos {options}", status=1).stderr
