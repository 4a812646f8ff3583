"""What the project believed at one moment and no longer at another, and the other way round."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from msgspec.structs import replace

from vaultmem.dates import iso, now
from vaultmem.errors import VaultmemError
from vaultmem.memory import Memory, Status
from vaultmem.vault.selection import Selection
from vaultmem.vault.store import Vault
from vaultmem.vault.timeline import FORGOTTEN, Timeline
from vaultmem.workflows.workspace import Entry, Workspace


class Difference(NamedTuple):
    #: added, superseded, done, forgotten or edited.
    change: str
    date: datetime
    entry: Entry
    #: What replaced it or, if it was edited, what it was before.
    other: Memory | None = None

    def row(self) -> dict[str, Any]:
        other = self.other and {"id": self.other.id, "text": self.other.text}
        return {"change": self.change, "date": iso(self.date), **self.entry.row(), "other": other}


def diff(
    space: Workspace, since: datetime | None = None, until: datetime | None = None
) -> list[Difference]:
    """Oldest first. What came and went between the two moments is no difference."""
    until = until or now()
    since = since or until - timedelta(weeks=1)
    if since > until:
        raise VaultmemError("The first date is after the second.", "Give the earlier one first.")
    since -= timedelta(milliseconds=1)  # What was said at that very moment is a change.
    found = [one for vault in space.vaults for one in _differences(vault, since, until)]
    return sorted(found, key=lambda one: (one.date, one.change == "added", one.entry.memory.id))


def _differences(vault: Vault, since: datetime, until: datetime) -> Iterator[Difference]:
    catalog, timeline = vault.catalog, Timeline.current(vault)
    for memory in catalog.select(Selection(since=since, standing_at=until)):
        yield Difference("added", memory.created, Entry(vault, memory))
    for memory in catalog.select(Selection(standing_at=since, ended_by=until)):
        successor = catalog.memory(memory.superseded_by or "")
        date = successor.created if successor else memory.closed or until
        yield Difference(memory.status.value, date, Entry(vault, memory), successor)
    for step in timeline.forgotten():
        if step.memory.is_active and step.memory.created <= since < step.date <= until:
            yield Difference(FORGOTTEN, step.date, Entry(vault, step.memory))
    for key in timeline.edited_between(since, until):
        if not catalog.count(Selection(id=key, before=since, standing_at=until)):
            continue
        steps = timeline.of(key)
        old = next((step for step in steps if step.date <= since), steps[-1])
        new = next(step for step in steps if step.date <= until)
        if old.memory.text != new.memory.text:
            entry = Entry(vault, replace(new.memory, status=Status.ACTIVE))
            yield Difference("edited", new.date, entry, old.memory)
