"""export."""

from __future__ import annotations

from pathlib import Path

import click

from vaultmem.cli.options import choice, open_space
from vaultmem.cli.output import count, say, tell


@click.command()
@click.option(
    "--format", "form", type=choice("jsonl", "adr"), default="jsonl", help="Default: jsonl."
)
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    help="A file for jsonl (default: stdout), a folder for adr (default: docs/decisions).",
)
@click.option("--raw", is_flag=True, help="Add the raw turns to jsonl.")
@click.option("--collection", metavar="NAME", help="That collection instead of this project.")
def export(form: str, output: Path | None, raw: bool, collection: str | None) -> None:
    """Write the vault as JSON Lines, or its decisions as ADR files."""
    from msgspec import json

    from vaultmem.redact import redact
    from vaultmem.workflows.transfer import export

    space = open_space()
    vault = space.collection(collection) if collection else space.vault
    if form == "adr":
        folder = (output or space.root / "docs" / "decisions").absolute()
        say(f"Wrote {count(len(export.decision_records(vault, folder)), 'record')} to {folder}.")
        return
    for note in vault.catalog.flawed():
        if not vault.catalog.at(note.path):
            tell(f"Left out {vault.root / redact(note.path)}: {note.cause}.")
    if output and (output.is_dir() or not output.parent.is_dir()):
        raise click.BadParameter(
            f"{output} is not a file in a folder that exists.", param_hint="-o"
        )
    with click.open_file(str(output or "-"), "wb", atomic=True) as file:
        file.writelines(json.encode(line) + b"\n" for line in export.lines(vault, raw))
