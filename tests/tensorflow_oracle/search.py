"""Draws calls of one op, or chains of ops, and looks for a disagreement with TensorFlow."""

from tensorflow_oracle.asking import ask, run
from tensorflow_oracle.chains import are_close, draw_chain, run_chain
from tensorflow_oracle.comparing import disagreement, settings_for

_MOST_PASSED_OVER = 20  # draws without a kernel, for each draw that is wanted


def answers_to(case, count, first_seed=0, *, grappler=False):
    answers = []
    for seed in range(first_seed, first_seed + count * _MOST_PASSED_OVER):
        if (answer := ask(case.draw(seed), grappler=grappler)) is not None:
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


def problems_with_chains(seeds):
    """Chains on which the kernels themselves differ, as by a rounding that a later op blows up, are passed over."""
    for chain in map(draw_chain, seeds):
        plain, rewritten = (run(*chain, grappler=grappler) for grappler in (False, True))
        if are_close(run_chain(chain, rewrites=False), plain):
            ours = run_chain(chain, rewrites=True)
            if not are_close(ours, rewritten):
                yield f"{'only TensorFlow rewrites' if are_close(ours, plain) else 'opgraph rewrites'} {chain}"
