"""What the next session is told of the last one. Its note is history, and may no longer hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import timedelta

from vaultmem import dates
from vaultmem.memory import Memory, Status
from vaultmem.render import brief as render
from vaultmem.session import SessionNote
from vaultmem.vault import tombstones
from vaultmem.vault.store import Vault
from vaultmem.workflows.workspace import Workspace


def recap(space: Workspace) -> str:
    """The last session's conclusions and open items, less whatever has been retired since."""
    vault = space.vault
    notes = vault.catalog.session_notes(limit=3)
    tomorrow = dates.now() + timedelta(days=1)
    is_ahead = notes and notes[0].date > tomorrow  # It was dated by a wrong clock, or ours is one.
    if is_ahead and any(turn.time < tomorrow for _, turn in vault.journal.latest(1)):
        notes = vault.catalog.session_notes(before=tomorrow, limit=3)
    note = next((n for n in notes if n.digest.conclusions or n.digest.open_items), None)
    if not note:
        return ""
    stands = _judge(space, note)
    conclusions = list(filter(stands, note.digest.conclusions))
    open_items = list(filter(stands, note.digest.open_items))
    return render.recap(vault.language, note.date, conclusions, open_items)


def _judge(space: Workspace, note: SessionNote) -> Callable[[str], bool]:
    """A test of whether a line of `note` still holds."""
    vaults = space.vaults
    made = [memory for vault in vaults for memory in vault.catalog.memories_from(note.session_id)]
    written = _modified(space.vault, note.path)
    changed = [memory for vault in vaults for memory in _changed(vault, note, written)]
    buried = any(_has_forgotten(vault, note) for vault in vaults)

    def stands(line: str) -> bool:
        # A tombstone has no text, so after a `forget` only a living memory's own words are safe.
        if buried and not any(line.removesuffix("…") in memory.text for memory in made):
            return False
        if sources := [m for m in made if m.title.rstrip(".。") in line or line in m.text]:
            return all(memory.is_active for memory in sources)
        return not any(_may_restate(line, memory) for memory in changed)

    return stands


def _has_forgotten(vault: Vault, note: SessionNote) -> bool:
    """Whether a memory that `note` may repeat is gone."""
    # A file that was deleted by hand has no tombstone until the next write.
    edited = filter(None, vault.catalog.hand_edits().values())
    return any(not vault.catalog.memory(memory.id) for memory in edited) or any(
        stone.session == note.session_id or (stone.forgotten and stone.forgotten >= note.date)
        for stone in tombstones.read_all(vault.root).values()
    )


def _changed(vault: Vault, note: SessionNote, written: float) -> Iterator[Memory]:
    """The memories that were replaced since the session began, and its own that were edited."""
    for memory in vault.catalog.memories_from(note.session_id):
        if memory.status is Status.SUPERSEDED or _modified(vault, memory.path) > written:
            yield memory
    for later in vault.catalog.memories(since=note.date):
        if later.session != note.session_id:
            yield from filter(None, map(vault.catalog.memory, later.supersedes))


def _may_restate(line: str, memory: Memory) -> bool:
    """One word in common is enough: a line left out costs less than a stale one."""
    from vaultmem.words import keywords

    return not set(keywords(line)).isdisjoint(keywords(memory.title))


def _modified(vault: Vault, path: str) -> float:
    try:
        return (vault.root / path).stat().st_mtime
    except OSError:
        return 0
