"""memories, list, show, brief."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from vaultmem.cli.options import (
    AGENT_NAMES,
    STATUSES,
    TYPES,
    Moment,
    choice,
    format_option,
    open_space,
    since_option,
)
from vaultmem.cli.output import print_entries, print_json, say, tell

if TYPE_CHECKING:
    from datetime import datetime


@click.command()
@click.option("--status", type=choice(*STATUSES, "all"), default="active", help="Default: active.")
@click.option("--type", "kind", type=choice(*TYPES))
@click.option("--tag", "tags", multiple=True, help="May be repeated; all must match.")
@since_option
@click.option("--as-of", type=Moment(end=True), help="As things stood at the end of that day.")
@click.option("--collection", metavar="NAME", help="Only this one.")
@format_option
def memories(
    status: str,
    kind: str | None,
    tags: tuple[str, ...],
    since: datetime | None,
    as_of: datetime | None,
    collection: str | None,
    as_json: bool,
) -> None:
    """List memories, newest first."""
    from vaultmem.workflows.browse import memories

    space = open_space()
    found = memories(
        space, status=status, type=kind, tags=tags, since=since, as_of=as_of, collection=collection
    )
    print_entries(found, as_json, space.vault.name)
    if not found and not as_json:
        tell("No memories match.")


@click.command("list")
@since_option
@format_option
def list_sessions(since: datetime | None, as_json: bool) -> None:
    """List sessions, newest first."""
    from vaultmem.workflows.browse import sessions

    found = sessions(open_space(), since)
    if as_json:
        print_json(session.row() for session in found)
        return
    for session in found:
        note = session.note
        say(f"{note.session_id[:8]}  {note.date.astimezone():%Y-%m-%d %H:%M}  {note.digest.title}")
        if note.digest.conclusions:
            say(click.style(f"{'':28}{note.digest.conclusions[-1][:200]}", dim=True))
    if not found:
        tell("No sessions match. `vaultmem import` reads past ones.")


@click.command()
@click.argument("reference", metavar="ID")
@click.option("--raw", is_flag=True, help="The conversation: around the quote, or all of it.")
@format_option
def show(reference: str, raw: bool, as_json: bool) -> None:
    """Show a memory or a session. The start of an id is enough."""
    from vaultmem.workflows import browse

    space = open_space()
    found = browse.find(space, reference)
    turns = browse.conversation(found) if raw else []
    if as_json:
        print_json([found.row() | ({"turns": turns} if raw else {})])
    elif raw:
        for turn in turns:
            heading = f"{turn.role} ({turn.time.astimezone():%Y-%m-%d %H:%M})"
            say(f"{click.style(heading, bold=True)}\n{turn.text}\n")
        if not turns:
            tell("No raw turns: it was typed or imported, made on another device, or pruned.")
    else:
        say(browse.text_of(space, found))


@click.command()
@click.option("--agent", type=choice(*AGENT_NAMES), default="claude-code")
def brief(agent: str) -> None:
    """Print what the agent is told at the start of a session."""
    from vaultmem.workflows.briefs.briefing import brief

    if text := brief(open_space(), agent).text:
        say(text)
    else:
        tell("The brief is empty: there are no active memories yet.")
