"""Bring back a memory that was forgotten, replaced or finished."""

from __future__ import annotations

from vaultmem.errors import VaultmemError
from vaultmem.files import write_file
from vaultmem.memory import Memory, Status
from vaultmem.vault import commits, names, tombstones
from vaultmem.vault.change import Change
from vaultmem.vault.store import Vault
from vaultmem.vault.timeline import Step, Timeline
from vaultmem.workflows import hand_edits
from vaultmem.workflows.changing import changing
from vaultmem.workflows.curating.holding import holding, reread
from vaultmem.workflows.past import history
from vaultmem.workflows.workspace import Entry, Workspace, entries


def restore(space: Workspace, reference: str) -> Entry:
    """A forgotten memory comes back as it last was. Any other becomes active again."""
    if not space.lookup(reference) and (lost := history.find_forgotten(space, reference)):
        return _bring_back(space, *lost)
    with holding(space, reference) as entry:
        vault, memory = entry
        if memory.status is Status.PENDING:
            raise VaultmemError(
                f"{memory.id} waits for review, so there is nothing to restore.",
                hint=f"Confirm it with `vaultmem review --keep {memory.id}`.",
            )
        if not memory.is_active:
            vault.apply(_reactivation(vault, memory))
    return reread(entry)


def restore_missing(space: Workspace) -> list[Entry]:
    """Put back, as last committed, the memories whose files vanished all at once."""
    restored = []
    for vault in space.vaults:
        with changing(space, vault):
            gone = hand_edits.vanished(vault)
            files = vault.repo.files_at("HEAD", [memory.path for memory in gone])
            for path, data in files.items():
                write_file(vault.file(path), data)
            vault.refresh()
            # A file that was never committed cannot come back, and must not hold up sync for ever.
            hand_edits.take_in(vault, confirmed=bool(gone))
            restored += entries(vault, [memory for memory in gone if memory.path in files])
    return restored


def _reactivation(vault: Vault, memory: Memory) -> Change:
    change = Change(f"Restore: {memory.title}")
    change.patch(memory.path, status=Status.ACTIVE, superseded_by=None, closed=None)
    successor = vault.catalog.memory(memory.superseded_by or "")
    if successor and memory.id in successor.supersedes:
        rest = [vault.link_to(other) for other in successor.supersedes if other != memory.id]
        change.patch(successor.path, supersedes=rest)
    return change


def _bring_back(space: Workspace, vault: Vault, step: Step) -> Entry:
    from vaultmem.redact import redact

    memory = step.memory
    with changing(space, vault):
        if vault.catalog.memory(memory.id):  # Another process was quicker.
            return reread(Entry(vault, memory))
        step = Timeline.current(vault).of(memory.id)[0]
        data = dict(commits.contents(vault.repo, [step.old])).get(step.old)
        if data is None:
            raise VaultmemError(f"This clone's git history does not have {memory.id}.")
        text = redact(data.decode(errors="replace"), vault.patterns)
        is_taken = (vault.root / memory.path).exists()
        path = names.memory_path(memory.title, memory.id) if is_taken else memory.path
        change = Change(f"Restore: {memory.title}").write(path, text)
        change.remove(tombstones.path_of(memory.id))
        note = vault.catalog.session_note(memory.session) if memory.session else None
        if note and note.path.startswith(f"{names.SESSIONS}/"):
            paths = [other.path for other in vault.catalog.memories_from(note.session_id)]
            change.patch(note.path, memories=[names.link(one) for one in [*paths, path]])
        vault.apply(change)
    return reread(Entry(vault, memory))
