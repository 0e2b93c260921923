"""The `opgraph` command."""

import click

from opgraph.cli.check import check


@click.group()
def main() -> None:
    """Inspect, run and check graphs and ops."""


main.add_command(check)
