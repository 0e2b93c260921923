"""Draws calls of one op, and looks for a disagreement with TensorFlow."""

from tensorflow_oracle.asking import ask
from tensorflow_oracle.comparing import disagreement, settings_for

_MOST_PASSED_OVER = 20  # draws without a kernel, for each draw that is wanted


def answers_to(case, count, first_seed=0):
    answers = []
    for seed in range(first_seed, first_seed + count * _MOST_PASSED_OVER):
        if (answer := ask(case.draw(seed))) is not None:
            answers.append(answer)
        if len(answers) == count:
            break
    return answers


def problems_with(case, answers):
    if 2 * sum(answer.error is None for answer in answers) <= len(answers):
        yield f"{case.op}: TensorFlow runs too few draws: {sorted({str(answer.error) for answer in answers})}"
    for answer in answers:
        if problem := next(filter(None, (disagreement(case, answer, each) for each in settings_for(case))), None):
            yield problem
