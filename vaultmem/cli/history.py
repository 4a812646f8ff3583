"""history, diff, report."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from vaultmem.cli.options import Moment, format_option, open_space
from vaultmem.cli.output import print_json, say, tell
from vaultmem.errors import VaultmemError

if TYPE_CHECKING:
    from datetime import datetime

SIGNS = {"added": ("+", "green"), "edited": ("~", "yellow")}


@click.command()
@click.argument("reference", metavar="[ID]", required=False)
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, help="With no ID. Default: 50.")
@click.option("--patch", is_flag=True, help="Show what each commit changed in the memory's file.")
@click.option("--forgotten", is_flag=True, help="List what `restore` can bring back.")
@format_option
def history(reference: str | None, limit: int, patch: bool, forgotten: bool, as_json: bool) -> None:
    """Show how a decision came about, or the latest changes.

    With an ID it shows the whole chain: what that replaced, what replaced it, and why.
    """
    if (patch and reference is None) or (forgotten and reference is not None):
        raise click.UsageError("--patch needs an ID, and --forgotten takes none.")
    from vaultmem.render.events import as_text
    from vaultmem.workflows.past import history

    space = open_space()
    if patch and reference is not None:
        diffs = history.diffs(space, reference)
        if as_json:
            print_json(event.row() | {"patch": text} for event, text in diffs)
        else:
            say("\n\n".join(f"{as_text([event], False)}\n{text}" for event, text in diffs))
        return
    if forgotten:
        events = history.forgotten(space, limit)
    else:
        events = history.history(space, reference, limit)
    if as_json:
        print_json(event.row() for event in events)
    elif events:
        say(as_text(events, reasons=reference is not None))
    else:
        tell("Nothing has been forgotten." if forgotten else "No memory has a history yet.")


@click.command()
@click.argument("first", metavar="[FROM]", type=Moment(), required=False)
@click.argument("last", metavar="[TO]", type=Moment(end=True), required=False)
@click.option("--since", "--from", type=Moment(), help="The same as FROM.")
@click.option("--until", "--to", type=Moment(end=True), help="The same as TO.")
@format_option
def diff(
    first: datetime | None,
    last: datetime | None,
    since: datetime | None,
    until: datetime | None,
    as_json: bool,
) -> None:
    """Show what changed between two dates.

    From the start of FROM (a week ago if left out) to the end of TO (now if left out).
    """
    if (first and since) or (last and until):
        raise click.UsageError("Give each date once.")
    from vaultmem.workflows.past.diff import diff

    found = diff(open_space(), first or since, last or until)
    if as_json:
        print_json(difference.row() for difference in found)
        return
    lines = []
    for change, date, (_, memory), other in found:
        sign, colour = SIGNS.get(change, ("-", "red"))
        text = f"{sign} {date.astimezone():%Y-%m-%d}  {memory.id}  {change}: {memory.title[:300]}"
        lines.append(click.style(text, fg=colour))
        if other:
            label = "was" if change == "edited" else f"by {other.id}"
            lines.append(f"    {label}: {' '.join(other.text[:300].split())}")
    if lines:
        say("\n".join(lines))
    else:
        tell("Nothing changed between those dates.")


@click.command()
@click.option("--week", metavar="WEEK", help="Such as 2026-W11, last, or a date in it.")
@click.option("--all-projects", is_flag=True, help="Other projects too, unless in privacy mode.")
def report(week: str | None, all_projects: bool) -> None:
    """Print this week's report, ready to paste."""
    from vaultmem import projects
    from vaultmem.render.weekly import Week
    from vaultmem.workflows.past.report import report

    try:
        Week.parse(week or "this")
    except VaultmemError as error:
        raise click.BadParameter(error.text, param_hint="--week") from None
    space = None if all_projects and not projects.find(".") else open_space()
    say(report(space, week, all_projects))
