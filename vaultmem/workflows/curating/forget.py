"""Forget a memory: its file goes, a tombstone stays, and git history still has the text."""

from __future__ import annotations

from vaultmem.vault.change import Change
from vaultmem.workflows import hand_edits
from vaultmem.workflows.changing import changing
from vaultmem.workflows.curating.holding import holding
from vaultmem.workflows.workspace import Entry, Workspace, entries


def forget(space: Workspace, reference: str) -> Entry:
    """Return the memory as it was. What it replaced stays retired."""
    with holding(space, reference) as entry:
        vault, memory = entry
        change = Change(f"Forget: {memory.title}", f"Undo with `vaultmem restore {memory.id}`.")
        hand_edits.bury(vault, change.remove(memory.path), memory)
        vault.apply(change)
    return entry


def forget_missing(space: Workspace) -> list[Entry]:
    """Confirm that the memories whose files vanished all at once are to be forgotten."""
    forgotten = []
    for vault in space.vaults:
        with changing(space, vault):
            forgotten += entries(vault, hand_edits.vanished(vault))
            hand_edits.take_in(vault, confirmed=True)
    return forgotten
