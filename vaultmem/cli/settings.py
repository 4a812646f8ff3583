"""config, path."""

from __future__ import annotations

import click

from vaultmem.cli.options import format_option
from vaultmem.cli.output import print_json, say, tell


@click.command()
@click.argument("words", nargs=-1, metavar="[KEY [VALUE]...]")
@click.option("--global", "for_all", is_flag=True, help="Write config.yaml, for all projects.")
@click.option("--unset", is_flag=True, help="Go back to the next layer's value.")
@format_option
def config(words: tuple[str, ...], for_all: bool, unset: bool, as_json: bool) -> None:
    """Show the settings, or one of them, or set one for this project.

    `config get KEY`, `config set KEY VALUE` and `config unset KEY` mean the same.
    """
    from vaultmem.workflows.setup import settings

    if words and words[0] in ("get", "set", "unset", "list"):
        unset, words = unset or words[0] == "unset", words[1:]
    if unset and len(words) != 1:
        raise click.UsageError("--unset takes one KEY.")
    if unset or len(words) > 1:
        row = settings.change(words[0], words[1:], for_all)
        say(f"{row.key} = {row.shown}")
        if row.overridden:
            tell(f"The value in force comes from {row.source}.")
        return
    rows = settings.current(*words)
    if as_json:
        print_json({"key": row.key, "value": row.value, "source": row.source} for row in rows)
    elif words:
        say(rows[0].shown)
    else:
        for row in rows:
            say(f"{row.key:20}{row.shown:24} {click.style(row.source, dim=True)}")


@click.command()
@click.option("--collection", metavar="NAME", help="That collection's folder instead.")
def path(collection: str | None) -> None:
    """Print the vault's folder."""
    from vaultmem.workflows.workspace import Workspace

    space = Workspace.open()
    say(str((space.collection(collection) if collection else space.vault).root))
