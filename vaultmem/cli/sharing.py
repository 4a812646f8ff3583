"""sync, collection, share."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from vaultmem.cli.options import format_option, open_space
from vaultmem.cli.output import count, print_entries, print_json, say, tell, tell_rivals

if TYPE_CHECKING:
    from vaultmem.workflows.workspace import Workspace

yes_option = click.option("--yes", is_flag=True, help="Push even if anyone can read the remote.")


@click.command()
@click.option("--remote", metavar="URL", help="Name the git remote. Once is enough.")
@click.option("--collection", metavar="NAME", default="", help="Only this one.")
@yes_option
@click.option("--disconnect", is_flag=True, help="Stop syncing. Nothing is deleted.")
def sync(remote: str | None, collection: str, yes: bool, disconnect: bool) -> None:
    """Exchange memories with a git remote.

    Once a remote is named, this runs by itself after each change and at each session start,
    except in privacy mode.
    """
    from vaultmem.workflows.exchange import sync as workflow

    if remote is not None and (disconnect or not remote.strip()):
        raise click.UsageError("--remote needs a URL, and does not go with --disconnect.")
    space = open_space()
    if disconnect:
        say(f"{workflow.disconnect(space, collection).name} has no remote now.")
    else:
        _sync(space, collection, remote or "", yes)


@click.group("collection")
def collection_group() -> None:
    """Make collections, and attach them to projects."""


@collection_group.command()
@click.argument("name")
@click.option("--remote", metavar="URL", help="Share it there, joining what is there already.")
@click.option("--attach", "attaching", is_flag=True, help="Attach it to this project too.")
@yes_option
def add(name: str, remote: str | None, attaching: bool, yes: bool) -> None:
    """Make a collection. With a remote, it is a team's."""
    from vaultmem.vault.exchange.address import checked
    from vaultmem.workflows.exchange import collections

    url = "" if remote is None else checked(remote)
    space = open_space()
    vault = collections.add(space, name)
    say(f"The collection {name} is at {vault.root}.")
    if attaching:
        collections.attach(space, name)
    if url:
        _sync(space, name, url, yes)
    if vault not in space.vaults:
        tell(f"To use it in a project, run `vaultmem collection attach {name}` there.")


@collection_group.command()
@click.argument("name")
def attach(name: str) -> None:
    """Use a collection in this project's brief, recall and search."""
    from vaultmem.workflows.exchange import collections

    space = open_space()
    collections.attach(space, name)
    say(f"{name} is attached to {space.project.name}.")


@collection_group.command()
@click.argument("name")
def detach(name: str) -> None:
    """Stop using a collection in this project. Nothing is deleted."""
    from vaultmem.workflows.exchange import collections

    space = open_space()
    collections.detach(space, name)
    say(f"{name} is detached from {space.project.name}.")


@collection_group.command("list")
@format_option
def list_collections(as_json: bool) -> None:
    """List the collections, each with its remote and last sync."""
    from vaultmem.workflows.exchange.syncing import states

    found = states(open_space())
    if as_json:
        print_json(state.row() for state in found)
    else:
        say("\n".join(state.line for state in found))


@click.command()
@click.argument("reference", metavar="ID")
@click.option("--to", "name", metavar="NAME", required=True, help="The collection.")
@format_option
def share(reference: str, name: str, as_json: bool) -> None:
    """Publish a memory in a collection, without its quote.

    If you later reverse or forget it, the collection follows.
    """
    from vaultmem.workflows.exchange.sharing import share

    space = open_space()
    entry = share(space, reference, name)
    print_entries([entry], as_json, space.vault.name)
    tell_rivals(entry)
    if space.settings.local_only:
        tell(f"A project in privacy mode does not sync. Run `vaultmem sync --collection {name}`.")


def _sync(space: Workspace, collection: str, remote: str, yes: bool) -> None:
    from vaultmem.vault.exchange.remote import Unconfirmed
    from vaultmem.workflows.exchange.sync import exchange, sync

    failed = False
    for outcome in sync(space, collection, remote, yes):
        is_asked = isinstance(outcome.error, Unconfirmed) and sys.stdin.isatty()
        if is_asked and click.confirm(f"Anyone can read {outcome.remote}. Push anyway?", err=True):
            outcome = exchange(space, outcome.vault, confirmed=True)
        for notice in outcome.notices:
            tell(notice)
        if outcome.error:
            failed = True
            tell(f"Error: {outcome.vault.name}: {outcome.error.message}\n{outcome.error.hint}")
        else:
            sent = "sent what was new" if outcome.sent else "nothing to send"
            say(f"{outcome.vault.name}: received {count(outcome.received, 'change')}, {sent}.")
    if failed:
        sys.exit(1)
