from unittest import mock

import pytest

from opgraph.registry import table


@pytest.fixture(autouse=True)
def registry_is_restored():
    with mock.patch.dict(table._ops):
        yield
