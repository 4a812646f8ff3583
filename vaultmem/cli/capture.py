"""remember, capture, pause, resume."""

from __future__ import annotations

import sys
from contextlib import suppress

import click

from vaultmem.cli.options import AGENT_NAMES, TYPES, choice, format_option, open_space
from vaultmem.cli.output import count, print_entries, say, tell, tell_rivals
from vaultmem.errors import VaultmemError


@click.command()
@click.argument("text")
@click.option("--type", "kind", type=choice(*TYPES), help="Guessed from the text if left out.")
@click.option("--tag", "tags", multiple=True, help="May be repeated.")
@click.option("--supersedes", metavar="ID", multiple=True, help="A memory that this replaces.")
@click.option("--collection", metavar="NAME", help="Keep it there, such as in `personal`.")
@format_option
def remember(
    text: str,
    kind: str | None,
    tags: tuple[str, ...],
    supersedes: tuple[str, ...],
    collection: str | None,
    as_json: bool,
) -> None:
    """Keep a memory. A TEXT of - is read from stdin."""
    from vaultmem.workflows.remember import MOST_CHARACTERS, remember

    if text == "-":
        text = sys.stdin.read(MOST_CHARACTERS + 1)
    space = open_space()
    entry = remember(
        space, text, type=kind, tags=tags, supersedes=supersedes, collection=collection
    )
    print_entries([entry], as_json, space.vault.name)
    for old in filter(None, map(entry.vault.catalog.memory, entry.memory.supersedes)):
        tell(f"It replaces {old.id}: {old.title}")
    tell_rivals(entry)


@click.command()
@click.option("--quiet", is_flag=True, help="Say nothing, even outside a project.")
def capture(quiet: bool) -> None:
    """Finish queued and missed work now."""
    from vaultmem.workflows.capturing.switching import finish_work

    if not quiet:
        sessions, memories = finish_work(open_space())
        say(f"Up to date: {count(sessions, 'new session')}, {count(memories, 'new memory')}.")
        return
    with suppress(VaultmemError):
        space = open_space()
        if space.project.initialised:  # The shell still calls this after `uninstall`.
            finish_work(space)


@click.command()
def pause() -> None:
    """Stop capturing in this project.

    What is said until `resume` is never read, not even by a later import.
    """
    from vaultmem.workflows.capturing.switching import pause

    pause(open_space())
    say("Capture is paused. `vaultmem resume` turns it on again.")


@click.command()
def resume() -> None:
    """Capture again after a pause."""
    from vaultmem.workflows.capturing.switching import resume

    is_on = resume(open_space())
    say("Capture is on." if is_on else "The pause is over, but the setting `capture` is off.")


@click.command()
@click.option("--agent", type=choice(*AGENT_NAMES), help="Who sends the event.")
@click.option("--shared", is_flag=True, help="Do nothing if this user has hooks of their own.")
def hook(agent: str | None, shared: bool) -> None:
    """Answer an agent's event on stdin. Always exits 0.

    `init` installs it; there is no need to run it by hand.
    """
    # Only the help is ever shown from here: `__main__` runs the hook without loading click.
