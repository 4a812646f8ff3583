"""forget, restore, pin, tag, edit."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from vaultmem.cli.options import format_option, open_space
from vaultmem.cli.output import count, print_entries, say, tell

if TYPE_CHECKING:
    from vaultmem.workflows.workspace import Entry, Workspace

references = click.argument("references", metavar="ID...", nargs=-1)


def _one_or_other(references: tuple[str, ...], missing: bool) -> None:
    if bool(references) == missing:
        raise click.UsageError("Give an ID, or --missing.")


def _space_without_notice(missing: bool) -> Workspace:
    """The notice about vanished files would only ask for the command that is running."""
    from vaultmem.workflows.changing import open_current

    return open_current() if missing else open_space()


def _print_many(verb: str, entries: list[Entry], as_json: bool) -> None:
    if as_json:
        print_entries(entries, as_json)
    else:
        say(f"{verb} {count(len(entries), 'memory')}.")


@click.command()
@references
@click.option("--missing", is_flag=True, help="Confirm that many files were deleted on purpose.")
@format_option
def forget(references: tuple[str, ...], missing: bool, as_json: bool) -> None:
    """Forget a memory. `restore` brings it back."""
    _one_or_other(references, missing)
    from vaultmem.workflows.curating.forget import forget, forget_missing
    from vaultmem.workflows.curating.holding import find

    space = _space_without_notice(missing)
    if missing:
        _print_many("Forgot", forget_missing(space), as_json)
        return
    # All are looked up first, so that a mistyped one stops the command before any is forgotten.
    ids = dict.fromkeys(find(space, reference).memory.id for reference in references)
    gone = [forget(space, one) for one in ids]
    if as_json:
        print_entries(gone, as_json)
    else:
        say("\n".join(f"Forgot {memory.id}: {memory.title}" for _, memory in gone))
    for vault, memory in gone:
        for old in filter(None, map(vault.catalog.memory, memory.supersedes)):
            tell(f"What it replaced stays retired. `vaultmem restore {old.id}`: {old.title}")


@click.command()
@references
@click.option("--missing", is_flag=True, help="Put back many files that vanished at once.")
@format_option
def restore(references: tuple[str, ...], missing: bool, as_json: bool) -> None:
    """Bring back a forgotten, superseded or finished memory."""
    _one_or_other(references, missing)
    from vaultmem.workflows.curating.restore import restore, restore_missing

    space = _space_without_notice(missing)
    if missing:
        _print_many("Restored", restore_missing(space), as_json)
        return
    back = [restore(space, one) for one in references]
    print_entries(back, as_json, space.vault.name)
    for _, memory in back:
        if memory.status in ("superseded", "done"):
            tell(f"{memory.id} is back as it was. Restore it once more to make it active.")


@click.command()
@click.argument("reference", metavar="ID")
@click.option("--off", is_flag=True, help="Unpin it.")
@format_option
def pin(reference: str, off: bool, as_json: bool) -> None:
    """Put a memory first in the brief."""
    from vaultmem.workflows.curating.labels import pin

    space = open_space()
    entry = pin(space, reference, not off)
    print_entries([entry], as_json, space.vault.name)
    if not off and not (entry.memory.is_active and entry.memory.origin.is_person):
        tell("Only active memories in your own words are in the brief, and this is not one yet.")


@click.command()
@click.argument("reference", metavar="ID")
@click.argument("tags", metavar="TAG...", nargs=-1, required=True)
@click.option("--remove", is_flag=True, help="Take these tags off.")
@format_option
def tag(reference: str, tags: tuple[str, ...], remove: bool, as_json: bool) -> None:
    """Add tags to a memory."""
    from vaultmem.workflows.curating.labels import tag

    entry = tag(open_space(), reference, tags, remove)
    if as_json:
        print_entries([entry], as_json)
    else:
        say(f"{entry.memory.id}  {', '.join(entry.memory.tags) or 'no tags'}")


@click.command()
@click.argument("reference", metavar="ID")
def edit(reference: str) -> None:
    """Open a memory in $VISUAL or $EDITOR."""
    from vaultmem.cli.editor import edit_memory

    space = open_space()
    if entry := edit_memory(space, reference):
        print_entries([entry], False, space.vault.name)
