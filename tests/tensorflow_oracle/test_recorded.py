"""TensorFlow's recorded answers."""

import itertools

import pytest

from tensorflow_oracle import recording
from tensorflow_oracle.comparing import disagreement, settings_for
from tensorflow_oracle.drawing import all_cases


@pytest.mark.parametrize("op", all_cases())
def test_recorded_answers(op):
    case = all_cases()[op]
    answers = [answer for answer in recording.read(case.table) if answer.call.op == op]
    assert any(answer.results for answer in answers), f"run: python -m tensorflow_oracle {op} --record"
    for answer, setting in zip(answers, itertools.cycle(settings_for(case))):
        problem = disagreement(case, answer, setting)
        assert problem is None, problem
