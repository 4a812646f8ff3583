"""review."""

from __future__ import annotations

import click

from vaultmem.cli.options import choice, format_option, open_space
from vaultmem.cli.output import entry_line, print_entries, print_json, say, tell

REASONS = ("pending", "note", "duplicate", "stale", "new", "unused")


@click.command()
@click.option("--only", type=choice(*REASONS), help="One part of the queue.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=200, help="Default: 200.")
@click.option("--keep", metavar="ID", help="Keep or confirm this one, without the pass.")
@click.option("--done", metavar="ID", help="Close this open item.")
@click.option("--merge", nargs=2, metavar="ID INTO", help="Fold the first into the second.")
@format_option
def review(
    only: str | None,
    limit: int,
    keep: str | None,
    done: str | None,
    merge: tuple[str, str] | None,
    as_json: bool,
) -> None:
    """Go through new, pending, repeated, stale and unused memories.

    One key answers each. Without a terminal, it lists the queue.
    """
    from vaultmem.cli.editor import is_interactive
    from vaultmem.workflows.curating import review
    from vaultmem.workflows.curating.merge import merge as merge_into

    space = open_space()
    settled = []
    if keep is not None:
        settled.append(review.keep(space, keep))
    if done is not None:
        settled.append(review.done(space, done))
    if merge:
        settled.append(merge_into(space, *merge))
    if settled:
        print_entries(settled, as_json, space.vault.name)
        return
    items, total = review.queue(space, limit, reason=only)
    if as_json:
        print_json(item.row() for item in items)
    elif not items:
        tell("Nothing waits for review.")
    elif is_interactive():
        from vaultmem.cli.review_pass import go_through

        go_through(space, items)
    else:
        say("\n".join(f"{i.reason:9}  {entry_line(i.entry, space.vault.name)}" for i in items))
    if total > len(items):
        tell(f"The queue had {total:,} in all. --limit shows more.")
