"""New draws, where TensorFlow is installed."""

import pytest

from tensorflow_oracle.drawing import all_cases

pytest.importorskip("tensorflow")

from tensorflow_oracle.search import answers_to, problems_with, problems_with_chains


@pytest.mark.parametrize("op", all_cases())
def test_agrees_with_tensorflow(op):
    case = all_cases()[op]
    problems = list(problems_with(case, answers_to(case, 20)))
    assert not problems, min(problems, key=len)


def test_chains_agree_with_grappler():
    assert not list(problems_with_chains(range(200)))
