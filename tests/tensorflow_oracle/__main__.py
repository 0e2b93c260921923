"""The command that compares many draws, and records some for the tests that run without TensorFlow."""

import sys

import click
import numpy as np

from tensorflow_oracle import recording
from tensorflow_oracle.drawing import all_cases
from tensorflow_oracle.search import answers_to, problems_with, problems_with_chains

_RECORDED = 8  # answers for each op


@click.command()
@click.argument("names", nargs=-1)
@click.option("--draws", default=40, help="For each op.")
@click.option("--seed", default=0)
@click.option("--record", is_flag=True, help="Rewrite the recorded answers of these ops.")
@click.option("--grappler", is_flag=True, help="Leave TensorFlow's optimiser on, as its default session does.")
@click.option("--chains", default=0, help="Draw this many chains of ops instead, with the optimiser on.")
def main(names, draws, seed, record, grappler, chains):
    """Compare the named ops or tables (all of them by default) with TensorFlow."""
    if chains:
        problems = list(problems_with_chains(range(seed * 1_000_000, seed * 1_000_000 + chains)))
        click.echo("\n".join([*problems, f"{chains} chains, {len(problems)} disagreements"]))
        sys.exit(bool(problems))
    tables = {case.table for case in all_cases().values()}
    if unknown := set(names) - tables - set(all_cases()):
        raise click.BadParameter(f"{', '.join(sorted(unknown))}; the tables are {', '.join(sorted(tables))}")
    cases = [case for case in all_cases().values() if not names or case.op in names or case.table in names]
    kept, compared, failed = {}, 0, 0
    for case in cases:
        answers = answers_to(case, draws, seed * 1_000_000, grappler=grappler)
        with np.printoptions(linewidth=200, threshold=60):
            problems = list(problems_with(case, answers))
        if problems:
            click.echo(f"--- {len(problems)} of {len(answers)}: {min(problems, key=len)}")
        compared, failed = compared + len(answers), failed + len(problems)
        kept.setdefault(case.table, []).extend(_varied(answers))
    for table, answers in kept.items() if record else ():
        recording.update(table, answers)
    click.echo(f"{len(cases)} ops, {compared} draws, {failed} disagreements")
    sys.exit(failed > 0)


def _varied(answers):
    """Return answers that have elements, one that has none, and two errors, as far as there are such."""
    errors = list({answer.error[:20]: answer for answer in answers if answer.error}.values())
    empty = [answer for answer in answers if answer.results and not answer.results[0].size]
    full = [answer for answer in answers if answer.results and answer.results[0].size]
    return [*errors[:2], *empty[:1], *full][:_RECORDED]


main()
