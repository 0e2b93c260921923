"""Nothing that a release made public is taken away or changed."""

import json

import pytest

from interface_lock import LOCK, REQUIRED, breaks, entry, present

X, AXIS = ("x", REQUIRED), ("axis", "0")
OLD = entry([X, AXIS], [("keep", "False")], ["x: float32"], [("axis", (0, 5))])


def test_no_change_breaks_a_user():
    assert breaks(json.loads(LOCK.read_text()), present()) == [], "see docs/compatibility.md"


def test_the_lock_covers_functions_ops_and_commands():
    locked = json.loads(LOCK.read_text())
    assert locked["opgraph.Session"]["keywords"]["device"] == "'cpu'"
    assert locked["op conv"]["keywords"]["groups"] == "1"
    assert locked["opgraph run"]["keywords"]["--device"] == "cpu"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"positional": [AXIS, X]}, "by position"),
        ({"positional": [X], "keywords": {"axis": "0", "keep": "False"}}, "by position"),
        ({"positional": [X, ("axis", "-1")]}, "the default of axis was 0"),
        ({"positional": [X, ("axis", REQUIRED)]}, "the default of axis was 0"),
        ({"keywords": {}}, "keep is gone"),
        ({"keywords": {"keep": "False", "mode": REQUIRED}}, "mode is new and required"),
        ({"has": ["x: float64"]}, "no longer true: x: float32"),
        ({"bounds": {"axis": (1, 5)}}, "ranged over"),
        ({"bounds": {"axis": (0, 4)}}, "ranged over"),
    ],
)
def test_a_break_is_found(change, message):
    (found,) = breaks({"f": OLD}, {"f": OLD | change})
    assert message in found


def test_a_removal_is_found():
    assert breaks({"f": OLD}, {"g": OLD}) == ["f: is gone"]


@pytest.mark.parametrize(
    "change",
    [
        {"positional": [("x", "None"), AXIS, ("extra", "1")]},
        {"positional": [X, AXIS, ("keep", "False")], "keywords": {}},
        {"keywords": {"keep": "False", "mode": "'fast'"}, "bounds": {"mode": (1, 2)}},
        {"has": ["x: float32", "x: float64"], "bounds": {"axis": (-5, None)}},
    ],
)
def test_an_addition_is_no_break(change):
    assert breaks({"f": OLD}, {"f": OLD | change, "g": OLD}) == []
