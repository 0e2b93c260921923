"""Lists translated ops for the manual."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import click

from opgraph.importers.translation import Translation


def by_family(translations: Mapping[str, Translation]) -> dict[str, list[str]]:
    families = defaultdict(list)
    for op, translation in translations.items():
        families[translation.__module__.rpartition(".")[2]].append(op)
    return families


def table(families: Iterable[tuple[str, list[str]]]) -> list[str]:
    rows = [
        f"| {family.replace('_', ' ').capitalize()} | {', '.join(f'`{op}`' for op in sorted(ops))} |"
        for family, ops in families
    ]
    return ["| Family | Ops |", "| --- | --- |", *rows]


def page_command(updated: Callable[[str], str]) -> click.Command:
    """Return the command that replaces a page's text with `updated(text)`."""

    @click.command()
    @click.argument("path", type=click.Path(dir_okay=False, path_type=Path))
    @click.option("--check", is_flag=True, help="Write nothing, and fail if the page is stale.")
    def main(path: Path, check: bool) -> None:
        text = path.read_text(encoding="utf-8") if path.is_file() else ""
        if not check:
            path.write_text(updated(text), encoding="utf-8")
        elif text != updated(text):
            raise click.ClickException(f"{path} is stale. Run: make generate")

    return main
