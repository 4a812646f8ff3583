"""List and show memories and sessions."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from vaultmem.dates import iso
from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory, Status
from vaultmem.session import SessionNote, Turn
from vaultmem.vault import names
from vaultmem.vault.fields import split_tags
from vaultmem.vault.store import Vault
from vaultmem.workflows.workspace import Entry, Workspace

#: Turns with text that are shown on each side of a quote.
AROUND = 2


class Session(NamedTuple):
    """A session's note, and the vault that it is in."""

    vault: Vault
    note: SessionNote

    def row(self) -> dict[str, Any]:
        note, digest = self.note, self.note.digest
        return {
            "session_id": note.session_id,
            "date": iso(note.date),
            "project": note.project or self.vault.name,
            "title": digest.title,
            "conclusion": "; ".join(line.rstrip(".。") for line in digest.conclusions),
            "open_items": digest.open_items,
            "tags": digest.tags,
            "agent": note.agent,
            "path": os.path.join(self.vault.root, note.path),
        }


def memories(
    space: Workspace,
    *,
    status: str = Status.ACTIVE,
    type: str | None = None,
    tags: Sequence[str] = (),
    since: datetime | None = None,
    as_of: datetime | None = None,
    collection: str | None = None,
) -> list[Entry]:
    """Newest first. `status` may be "all". With `as_of`, each has the status that it had then."""
    if status not in ("all", *Status):
        raise VaultmemError(f"There is no status {status!r}.", f"Use {', '.join(Status)} or all.")
    wanted, wanted_tags = None if status == "all" else Status(status), set(split_tags(*tags))
    vaults = space.vaults
    if collection:
        vaults = [v for v in vaults if v.name == collection] or [space.collection(collection)]
    found = []
    for vault in vaults:
        listed = standing_at(vault, as_of) if as_of else vault.catalog.memories(wanted, since)
        found += [
            Entry(vault, memory)
            for memory in listed
            if (not wanted or memory.status is wanted)
            and (not type or memory.type == type)
            and (not since or memory.created >= since)
            and (not wanted_tags or wanted_tags.issubset(memory.tags))
        ]
    if len(vaults) > 1:
        found.sort(key=lambda entry: entry.memory.created, reverse=True)
    return found


def standing_at(vault: Vault, moment: datetime) -> list[Memory]:
    """What had been said by `moment`, newest first, each with the status that it had then."""
    everything = vault.catalog.memories()
    by_id = {memory.id: memory for memory in everything}
    said = [memory for memory in everything if memory.created <= moment]
    return [
        replace(memory, status=Status.ACTIVE, superseded_by=None)
        if (end := ended(memory, by_id)) and end > moment
        else memory
        for memory in said
    ]


def ended(memory: Memory, by_id: Mapping[str, Memory]) -> datetime | None:
    """When a memory was replaced or finished, if it was and that is known."""
    if memory.status not in (Status.SUPERSEDED, Status.DONE):
        return None
    successor = by_id.get(memory.superseded_by or "")
    return successor.created if successor else memory.closed


def sessions(space: Workspace, since: datetime | None = None, limit: int = -1) -> list[Session]:
    return [
        Session(space.vault, note) for note in space.vault.catalog.session_notes(since, limit=limit)
    ]


def find(space: Workspace, reference: str) -> Entry | Session:
    """The memory or the session with this id, or this start of one."""
    if entry := space.lookup(reference):
        return entry
    found: dict[str, Session] = {}
    for vault in space.vaults if len(reference) >= 4 else []:
        if note := vault.catalog.session_note(reference):
            return Session(vault, note)
        found |= {
            n.session_id: Session(vault, n) for n in vault.catalog.session_notes_like(reference)
        }
    if len(found) == 1:
        return found.popitem()[1]
    if found:
        raise VaultmemError(f"{reference!r} fits {', '.join(found)}.", "Give the whole id.")
    raise VaultmemError(
        f"There is no memory or session {reference[:60]!r}.",
        hint="`vaultmem memories --status all` and `vaultmem list` show the ids.",
    )


def text_of(space: Workspace, found: Entry | Session) -> str:
    """The note as it is on disk, less any secret that was typed into it."""
    from vaultmem.redact import redact

    path = found.memory.path if isinstance(found, Entry) else found.note.path
    if isinstance(found, Session) and path.startswith(f"{names.ARCHIVE}/"):
        from vaultmem.render import pages

        return pages.session(found.vault.language, found.note, []).strip()
    text = found.vault.file(path).read_text(encoding="utf-8-sig")
    return redact(text.strip(), space.settings.redact_patterns)


def conversation(found: Entry | Session) -> list[Turn]:
    """A session's raw turns, or those around a memory's quote. Empty if this device has none."""
    session = found.memory.session if isinstance(found, Entry) else found.note.session_id
    turns = [turn for turn in found.vault.turns(session or "") if turn.text]
    if isinstance(found, Session):
        return turns
    at = next((n for n, turn in enumerate(turns) if turn.id == found.memory.turn), None)
    return [] if at is None else turns[max(0, at - AROUND) : at + AROUND + 1]
