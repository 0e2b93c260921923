import shutil
import zipfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    """The folder of the cases of tools/check_corpus.py. TensorFlow 2.21 wrote the models and their results."""
    folder = tmp_path_factory.mktemp("saved_models")
    with zipfile.ZipFile(Path(__file__).parent / "cases.zip") as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture
def copy_of(cases, tmp_path):
    """Return a function that gives a case's model in a folder that the test may change."""
    return lambda name: shutil.copytree(cases / name / "saved_model", tmp_path / name)
