"""Hand a memory to the user's editor, and take it back."""

from __future__ import annotations

import os
import sys

import click

from vaultmem.cli.output import tell
from vaultmem.errors import VaultmemError
from vaultmem.workflows.changing import catch_up
from vaultmem.workflows.curating import edit, holding
from vaultmem.workflows.workspace import Entry, Workspace


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def edit_memory(space: Workspace, reference: str) -> Entry | None:
    """The editor gets a copy, so that it cannot overwrite what a session changes meanwhile."""
    if not is_interactive() and not (os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise VaultmemError(
            "There is no terminal, and no editor is set.",
            hint="Set EDITOR, or change the file yourself: the next command takes it in.",
        )
    if not space.lookup(reference) and (broken := holding.find_broken(space, reference)):
        click.edit(filename=str(broken[0].file(broken[1])))
        space.refresh()
        catch_up(space)
        return holding.find(space, reference)
    draft = edit.draft(space, reference)
    text = draft.text
    while True:
        typed = click.edit(text.encode(), extension=".md", require_save=False) or b""
        text = typed.decode(errors="surrogateescape")
        if text == draft.text:
            tell("Nothing changed.")
            return None
        try:
            return edit.save(space, draft.entry.memory.id, text, draft.version)
        except VaultmemError as error:
            can_mend = is_interactive() and not isinstance(error, edit.EditConflict)
            if can_mend and click.confirm(f"{error.message} Edit it again?", default=True):
                text = typed.decode(errors="replace")
                continue
            kept = edit.keep_unsaved(draft, typed)
            raise VaultmemError(error.message, f"{error.hint} Your text is in {kept}.") from None
