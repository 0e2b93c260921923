"""SavedModels give TensorFlow's results, as they are and after saving."""

import runpy
import zipfile
from pathlib import Path

import pytest

check = runpy.run_path(Path(__file__).parents[2] / "tools/check_corpus.py")["check"]
with zipfile.ZipFile(Path(__file__).parent / "cases.zip") as archive:
    NAMES = [name.partition("/")[0] for name in archive.namelist() if name.endswith("case.json")]


@pytest.mark.parametrize("name", NAMES)
def test_gives_tensorflows_results(name, cases):
    assert check(cases / name, "cpu", optimize=True, export=False, convert=False) == ("right", "")
    assert check(cases / name, "reference", optimize=False, export=False, convert=True) == ("right", "")
