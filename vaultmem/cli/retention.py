"""prune, purge."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from vaultmem.cli.options import open_space
from vaultmem.cli.output import count, say

if TYPE_CHECKING:
    from vaultmem.workflows.retention.purge import Outcome


@click.command()
@click.option("--days", type=click.IntRange(0), help="Both ages. Default: 30 and 90.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
def prune(days: int | None, dry_run: bool) -> None:
    """Drop old raw turns, and archive old session notes.

    Memories always stay, and nothing is removed before its archive is committed.
    """
    from vaultmem.workflows.retention.prune import prune

    pruned = prune(open_space(), days, dry_run)
    if pruned.turns:
        turns = count(sum(pruned.turns.values()), "raw turn")
        sessions = count(len(pruned.turns), "session")
        freed = f", {pruned.freed // 1024:,} KB" if pruned.freed else ""
        say(f"{'Would drop' if dry_run else 'Dropped'} {turns} of {sessions}{freed}.")
    if pruned.notes:
        say(
            f"{'Would fold' if dry_run else 'Folded'} {count(len(pruned.notes), 'session note')} "
            f"into the archive of {', '.join(pruned.months)}."
        )
    if not (pruned.turns or pruned.notes):
        say("Nothing is old enough to prune.")


@click.command()
@click.argument("reference", metavar="[ID]", required=False)
@click.option("--stdin", "from_stdin", is_flag=True, help="Read a phrase, instead of an ID.")
@click.option("--yes", is_flag=True, help="Do it without asking. It cannot be undone.")
@click.option("--dry-run", is_flag=True, help="Say where it is, and change nothing.")
def purge(reference: str | None, from_stdin: bool, yes: bool, dry_run: bool) -> None:
    """Erase a memory or a phrase for good, from git history too.

    A phrase is read from stdin, so that it stays out of your shell's history.
    """
    if (reference is not None) == from_stdin:
        raise click.UsageError("Give an ID, or --stdin for a phrase.")
    from vaultmem.workflows.retention.purge import purge
    from vaultmem.workflows.retention.purge_target import LONGEST_PHRASE

    space, phrase = open_space(), ""
    if from_stdin and sys.stdin.isatty():
        phrase = click.prompt("Phrase to purge (not shown)", hide_input=True, err=True)
    elif from_stdin:
        phrase = sys.stdin.read(2 * LONGEST_PHRASE)
    if dry_run or not yes:
        outcome = purge(space, reference, phrase, dry_run=True)
        _print_outcome(outcome, "Would purge")
        if dry_run or not outcome.findings:
            return
        if not sys.stdin.isatty():
            raise click.UsageError("Nothing was purged. It cannot be undone, so add --yes.")
        click.confirm("Purge it? This cannot be undone.", abort=True, err=True)
    _print_outcome(purge(space, reference, phrase), "Purged")


def _print_outcome(outcome: Outcome, verb: str) -> None:
    for found in outcome.findings:
        say(
            f"{verb} it from {found.vault.name}: {count(found.files, 'file')}, "
            f"{count(found.raw_turns, 'raw turn')}, "
            f"{count(found.in_history, 'place')} in git history."
        )
    if not outcome.findings:
        say("No vault of this project holds it. Nothing was changed.")
    say("\n".join(["A purge cannot reach:", *(f"- {line}" for line in outcome.unreached)]))
