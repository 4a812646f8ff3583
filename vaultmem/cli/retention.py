"""prune, purge."""

from __future__ import annotations

import click

from vaultmem.cli.options import open_space
from vaultmem.cli.output import count, say


@click.command()
@click.option("--days", type=click.IntRange(0), help="Both ages. Default: 30 and 90.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
def prune(days: int | None, dry_run: bool) -> None:
    """Drop old raw turns, and archive old session notes.

    Memories always stay, and nothing is removed before its archive is committed.
    """
    from vaultmem.workflows.prune import prune

    pruned = prune(open_space(), days, dry_run)
    if pruned.turns:
        turns, sessions = sum(pruned.turns.values()), len(pruned.turns)
        say(
            f"{'Would drop' if dry_run else 'Dropped'} {count(turns, 'raw turn')} of "
            f"{count(sessions, 'session')}{f', {pruned.freed // 1024:,} KB' * bool(pruned.freed)}."
        )
    if pruned.notes:
        say(
            f"{'Would fold' if dry_run else 'Folded'} {count(len(pruned.notes), 'session note')} "
            f"into the archive of {', '.join(pruned.months)}."
        )
    if not (pruned.turns or pruned.notes):
        say("Nothing is old enough to prune.")
